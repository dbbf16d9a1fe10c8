package transport

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"
	"time"
)

// maxIdle is below the time after which Hive and load balancers close a silent connection.
const maxIdle = 15 * time.Second

// posting sends each message as a POST, and reads from its response. It does
// without http.Client, which would follow redirects with the credentials and
// may repeat a request.
type posting struct {
	net.Conn // the first socket, for its addresses
	options  Options
	url      *url.URL
	cookies  *cookiejar.Jar
	reader   *bufio.Reader
	response bytes.Reader
	// reusable is until when the socket can take another request.
	reusable time.Time

	mutex    sync.Mutex
	socket   net.Conn
	deadline time.Time
	closed   bool
}

func (o Options) dialHTTP(ctx context.Context, address string) (net.Conn, error) {
	p := &posting{options: o, url: &url.URL{Scheme: "http", Host: address, Path: o.HTTPPath}}
	if o.TLS != nil {
		p.url.Scheme = "https"
	}
	p.cookies, _ = cookiejar.New(nil) // fails only on options
	if err := p.reconnect(ctx); err != nil {
		return nil, err
	}
	p.Conn = p.socket
	return p, nil
}

func (p *posting) reconnect(ctx context.Context) error {
	socket, err := p.options.dialSocket(ctx, p.url.Host)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		_ = socket.Close()
		return net.ErrClosed
	}
	if p.socket != nil {
		_ = p.socket.Close()
	}
	p.socket, p.reusable = socket, time.Now().Add(maxIdle)
	p.reader = bufio.NewReader(&diagnosing{Conn: socket, options: p.options, hasAnswered: p.Conn != nil})
	return socket.SetDeadline(p.deadline)
}

func (p *posting) request(message []byte) (*http.Request, error) {
	request, err := http.NewRequest(http.MethodPost, p.url.String(), bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-thrift")
	request.Header.Set("Accept", "application/x-thrift")
	request.Header.Set("X-XSRF-Header", "true")
	if o := p.options; o.Kerberos != nil {
		proof, err := o.Kerberos.Negotiate(context.Background(), o.Principal, p.url.Hostname())
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", proof)
	} else if o.User != "" {
		request.SetBasicAuth(o.User, o.password())
	}
	for name, value := range p.options.Headers {
		request.Header.Set(name, value)
	}
	for _, cookie := range p.cookies.Cookies(p.url) {
		request.AddCookie(cookie)
	}
	return request, nil
}

func (p *posting) Write(message []byte) (int, error) {
	request, err := p.request(message)
	if err == nil && time.Now().After(p.reusable) {
		err = p.reconnect(context.Background())
	}
	if err != nil {
		return 0, err
	}
	p.reusable = time.Time{}
	// A server that refuses the request may hang up on its body, and has then said why.
	_ = request.Write(p.socket)
	response, err := http.ReadResponse(p.reader, request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if err := p.check(response); err != nil {
		return 0, err
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	p.cookies.SetCookies(p.url, response.Cookies())
	p.response.Reset(body)
	if !response.Close {
		p.reusable = time.Now().Add(maxIdle)
	}
	return len(message), nil
}

func (p *posting) check(response *http.Response) error {
	var advice string
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return nil
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status/100 == 3:
		advice = ": check the port and the HTTP path"
	case status != http.StatusUnauthorized:
	case p.options.Kerberos != nil:
		advice = ": check that " + p.options.Principal + " is the server's principal, and that the clocks agree"
	default:
		advice = ": check user and password in the cluster block, or turn on " + p.options.Advice.SASL
	}
	return fmt.Errorf("%s answers %s%s", p.url, response.Status, advice)
}

func (p *posting) Read(buffer []byte) (int, error) { return p.response.Read(buffer) }

func (p *posting) SetDeadline(deadline time.Time) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.deadline = deadline
	return p.socket.SetDeadline(deadline)
}

func (p *posting) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	return p.socket.Close()
}
