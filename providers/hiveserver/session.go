package hiveserver

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	cli "github.com/beltran/gohive/hiveserver"

	"skep/providers"
)

const (
	openTimeout  = time.Minute
	closeTimeout = 10 * time.Second
	// callTimeout covers the compiling of a statement; its running is polled.
	callTimeout = 10 * time.Minute
	// cancelGrace outlasts a poll, which the server holds for up to five seconds.
	cancelGrace = 10 * time.Second
)

type session struct {
	endpoint
	conn    net.Conn
	client  *cli.TCLIServiceClient
	handle  *cli.TSessionHandle
	timeout time.Duration
	broken  bool
	unwatch func() bool
}

// outbox hands the connection each message whole.
type outbox struct {
	*thrift.TMemoryBuffer
	conn net.Conn
}

func (o outbox) Flush(context.Context) error {
	_, err := o.conn.Write(o.Bytes())
	o.Reset()
	return err
}

// refusal is an error that the server has put in a reply.
type refusal string

func (r refusal) Error() string { return string(r) }

func (e *Engine) openSession(ctx context.Context, to endpoint) (*session, error) {
	conn, err := to.transport.Dial(ctx, to.address)
	if err != nil {
		return nil, err
	}
	limits := &thrift.TConfiguration{MaxMessageSize: 1 << 30}
	s := &session{endpoint: to, conn: conn, timeout: openTimeout}
	s.client = cli.NewTCLIServiceClient(thrift.NewTStandardClient(
		thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(bufio.NewReaderSize(conn, 64<<10)), limits),
		thrift.NewTBinaryProtocolConf(outbox{thrift.NewTMemoryBuffer(), conn}, limits)))
	// The server ends a session, with its statement, when the connection goes.
	s.unwatch = context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, func() { _ = conn.Close() }) })

	user := cmp.Or(e.url.parameters["user"], e.options.User)
	opened, err := call(s, "OpenSession", s.client.OpenSession, &cli.TOpenSessionReq{
		ClientProtocol: cli.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V8,
		Username:       &user,
		Configuration:  e.url.sessionConfiguration(),
	})
	if err != nil {
		s.close()
		return nil, err
	}
	s.handle, s.timeout = opened.SessionHandle, callTimeout
	return s, nil
}

func (s *session) close() {
	s.unwatch()
	if s.handle != nil && !s.broken {
		s.timeout = closeTimeout
		_, _ = call(s, "CloseSession", s.client.CloseSession, &cli.TCloseSessionReq{SessionHandle: s.handle})
	}
	_ = s.conn.Close()
}

// call makes one call and turns its status into an error.
func call[Request any, Reply interface{ GetStatus() *cli.TStatus }](s *session, name string, method func(context.Context, Request) (Reply, error), request Request) (reply Reply, err error) {
	start := time.Now()
	defer func() { providers.LogCall(s.address, name, "", start, err) }()
	if err = s.conn.SetDeadline(start.Add(s.timeout)); err == nil {
		// Given a context with a deadline, Thrift would read on past the socket's.
		reply, err = method(context.Background(), request)
	}
	if problem, ok := errors.AsType[thrift.TApplicationException](err); ok {
		if problem.TypeId() == thrift.UNKNOWN_METHOD {
			s.broken = true
			return reply, errors.New("it speaks Thrift but is not HiveServer2: check the port")
		}
		return reply, refusal(problem.Error())
	}
	if err != nil {
		s.broken = true
		return reply, errors.New(strings.Replace(err.Error(), "EOF", "the server closed the connection", 1))
	}
	if status := reply.GetStatus(); status.StatusCode == cli.TStatusCode_ERROR_STATUS || status.StatusCode == cli.TStatusCode_INVALID_HANDLE_STATUS {
		return reply, refusal(cmp.Or(status.GetErrorMessage(), status.StatusCode.String()))
	}
	return reply, nil
}

func (s *session) version() (string, error) {
	info, err := call(s, "GetInfo", s.client.GetInfo, &cli.TGetInfoReq{SessionHandle: s.handle, InfoType: cli.TGetInfoType_CLI_DBMS_VER})
	if err != nil {
		return "", err
	}
	return info.InfoValue.GetStringValue(), nil
}

func (s *session) run(ctx context.Context, statement string, wantsRows bool) ([][]*string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	started, err := call(s, "ExecuteStatement", s.client.ExecuteStatement, &cli.TExecuteStatementReq{SessionHandle: s.handle, Statement: statement, RunAsync: true})
	if err == nil {
		defer s.closeOperation(started.OperationHandle)
		err = s.await(ctx, started.OperationHandle)
	}
	if s.broken {
		return nil, errors.Join(fmt.Errorf("%w, so the statement may have run: %w", providers.ErrUnknownOutcome, err), ctx.Err())
	}
	if err != nil || !wantsRows || !started.OperationHandle.HasResultSet {
		return nil, err
	}
	return s.fetch(ctx, started.OperationHandle)
}

func (s *session) closeOperation(operation *cli.TOperationHandle) {
	if !s.broken {
		_, _ = call(s, "CloseOperation", s.client.CloseOperation, &cli.TCloseOperationReq{OperationHandle: operation})
	}
}

// await polls without much of a pause, because the server holds each poll until there is news.
func (s *session) await(ctx context.Context, operation *cli.TOperationHandle) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		asked := time.Now()
		status, err := call(s, "GetOperationStatus", s.client.GetOperationStatus, &cli.TGetOperationStatusReq{OperationHandle: operation})
		if err != nil {
			return err
		}
		switch state := status.GetOperationState(); state {
		case cli.TOperationState_FINISHED_STATE:
			return nil
		case cli.TOperationState_INITIALIZED_STATE, cli.TOperationState_PENDING_STATE, cli.TOperationState_RUNNING_STATE:
		default:
			return refusal(cmp.Or(status.GetErrorMessage(), "the statement ended in "+state.String()))
		}
		if ctx.Err() != nil {
			_, err := call(s, "CancelOperation", s.client.CancelOperation, &cli.TCancelOperationReq{OperationHandle: operation})
			return errors.Join(ctx.Err(), err)
		}
		time.Sleep(pause - time.Since(asked))
	}
}
