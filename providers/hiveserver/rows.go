package hiveserver

import (
	"context"
	"errors"
	"fmt"

	cli "github.com/beltran/gohive/hiveserver"
)

const rowsPerFetch = 10000

// fetch reads until an empty page: Hive's hasMoreRows is always false.
func (s *session) fetch(ctx context.Context, operation *cli.TOperationHandle) ([][]*string, error) {
	var rows [][]*string
	for ctx.Err() == nil {
		reply, err := call(s, "FetchResults", s.client.FetchResults, &cli.TFetchResultsReq{
			OperationHandle: operation, Orientation: cli.TFetchOrientation_FETCH_NEXT, MaxRows: rowsPerFetch,
		})
		if err != nil || reply.Results == nil {
			return rows, err
		}
		page, err := transpose(reply.Results)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return rows, nil
		}
		rows = append(rows, page...)
	}
	return nil, ctx.Err()
}

func transpose(set *cli.TRowSet) ([][]*string, error) {
	if len(set.BinaryColumns) > 0 || len(set.Rows) > 0 {
		return nil, errors.New("the rows come in a form that skep cannot read: add ?hive.server2.thrift.resultset.serialize.in.tasks=false to hiveserver")
	}
	var rows [][]*string
	for i, column := range set.Columns {
		values := columnTexts(column)
		if i == 0 {
			rows = make([][]*string, len(values))
		}
		if len(values) != len(rows) {
			return nil, errors.New("the columns of a result differ in length")
		}
		for row, value := range values {
			rows[row] = append(rows[row], value)
		}
	}
	return rows, nil
}

func columnTexts(c *cli.TColumn) []*string {
	switch {
	case c.StringVal != nil:
		return texts("%s", c.StringVal.Values, c.StringVal.Nulls)
	case c.BinaryVal != nil:
		return texts("%s", c.BinaryVal.Values, c.BinaryVal.Nulls)
	case c.BoolVal != nil:
		return texts("%t", c.BoolVal.Values, c.BoolVal.Nulls)
	case c.ByteVal != nil:
		return texts("%d", c.ByteVal.Values, c.ByteVal.Nulls)
	case c.I16Val != nil:
		return texts("%d", c.I16Val.Values, c.I16Val.Nulls)
	case c.I32Val != nil:
		return texts("%d", c.I32Val.Values, c.I32Val.Nulls)
	case c.I64Val != nil:
		return texts("%d", c.I64Val.Values, c.I64Val.Nulls)
	case c.DoubleVal != nil:
		return texts("%g", c.DoubleVal.Values, c.DoubleVal.Nulls)
	}
	return nil
}

// texts applies a bitmap of NULLs, which ends at the last of them.
func texts[T any](format string, values []T, nulls []byte) []*string {
	result := make([]*string, len(values))
	for i, value := range values {
		if i/8 >= len(nulls) || nulls[i/8]&(1<<(i%8)) == 0 {
			result[i] = new(fmt.Sprintf(format, value))
		}
	}
	return result
}
