package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"skep/plan"
)

// Node is an object or an action. Needs are the positions of the nodes that come before it.
type Node struct {
	Label string
	Needs []int
}

// ActionGraph gives the actions of a plan as nodes.
func ActionGraph(p *plan.Plan) []Node {
	return each(p.Actions, func(a *plan.Action) Node { return Node{fmt.Sprintf("%s (%s)", a.Address, a.Op), a.Needs} })
}

// DOT writes a graph for Graphviz. An arrow points at what is needed.
func DOT(w io.Writer, nodes []Node) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	return writeGraph(w, nodes, "digraph skep {\n  rankdir = RL\n  node [shape = box]\n", "  n%d [label = \"%s\"]\n", "  n%d -> n%d\n", "}\n", quote)
}

// Mermaid writes a graph that GitHub and GitLab draw in Markdown.
func Mermaid(w io.Writer, nodes []Node) error {
	quote := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "%", "#37;")
	return writeGraph(w, nodes, "flowchart RL\n", "  n%d[\"%s\"]\n", "  n%d --> n%d\n", "", quote)
}

func writeGraph(w io.Writer, nodes []Node, start, node, edge, end string, quote *strings.Replacer) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, start)
	for i, n := range nodes {
		fmt.Fprintf(out, node, i, quote.Replace(Escape(n.Label)))
	}
	for i, n := range nodes {
		for _, needed := range n.Needs {
			fmt.Fprintf(out, edge, i, needed)
		}
	}
	fmt.Fprint(out, end)
	return out.Flush()
}
