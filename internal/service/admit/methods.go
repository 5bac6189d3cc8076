package admit

import "github.com/writ/writ/internal/identity"

// method is a row of the table: all that is settled about a kind of call before one arrives.
type method struct {
	// role is who may call. With none, any principal may. also has further roles that may.
	role identity.Role
	also []identity.Role
	key  keyRule
	rate rateRule
	// holds has the limits of which the call takes one for as long as it runs.
	holds []Limit
	// writes is set where a call may change the store. Its reply is then never refused for its size,
	// since a refusal says that nothing has changed.
	writes bool
	// logged, traced and counted say whether a call leaves a log line, a span and a count in the metrics.
	logged, traced, counted bool
}

type keyRule int

const (
	keyRequired keyRule = iota
	// keyOptional lets a call with no key in where its listener allows anonymous calls.
	keyOptional
	// keyPreferred lets anyone in. A good key only moves the call from the public's limits to its holder's.
	keyPreferred
	keyIgnored
)

type rateRule int

const (
	callerRate rateRule = iota
	ceremonyRate
	noRate
)

// The names of the rows that are no RPC.
const (
	HTTPCheck    = "POST /v1/check"
	HTTPValidate = "POST /v1/validate"
	Explain      = "POST /try/explain"
	MCP          = "POST /mcp"
	KeySets      = "key sets"
	Pages        = "pages"
	Ceremonies   = "passkey ceremonies"
	Healthz      = "healthz"
	Metrics      = "metrics"
	LocalMetrics = "metrics, from this machine"
)

const (
	caller   = identity.Caller
	approver = identity.Approver
	auditor  = identity.Auditor
)

var (
	aCall   = []Limit{Calls}
	aWrite  = []Limit{Calls, Writes}
	aStream = []Limit{Calls, Streams}

	// A decision is too frequent to log.
	decision = method{role: caller, key: keyOptional, holds: aCall, traced: true, counted: true}
	// The public keys have a limit of their own and no rate: a tool that has spent its grant must be
	// able to verify it.
	publicKeys = method{key: keyPreferred, rate: noRate, holds: []Limit{KeyLookups}, counted: true}
	openCall   = method{key: keyIgnored, rate: noRate, holds: aCall, counted: true}
	// A stream that anyone may leave open must not crowd out a probe or a page.
	openStream = method{key: keyIgnored, rate: noRate, holds: []Limit{OpenStreams}, counted: true}
)

// recorded is a call that leaves a line, a span and a count.
func recorded(role identity.Role, holds []Limit) method {
	return method{role: role, holds: holds, logged: true, traced: true, counted: true}
}

func (m method) openTo(also ...identity.Role) method {
	m.also = also
	return m
}

func (m method) writing() method {
	m.writes = true
	return m
}

// methods is the table. An RPC has one row, whichever transport it comes by.
var methods = map[string]method{
	"writ.v1.DecisionService/Validate":   decision,
	"writ.v1.DecisionService/Check":      decision,
	"writ.v1.DecisionService/CheckBatch": decision,
	// Preview promises to leave no trace.
	"writ.v1.DecisionService/Preview": {role: caller, holds: aCall, counted: true},
	// RequestApproval takes Writes while it writes, and Waiters only if it is asked to wait.
	"writ.v1.DecisionService/RequestApproval": recorded(caller, aCall).writing(),
	"writ.v1.DecisionService/Confirm":         recorded(caller, aWrite).writing(),
	"writ.v1.DecisionService/Report":          recorded(caller, aWrite).writing(),
	"writ.v1.DecisionService/GetStatus":       recorded(caller, aCall),
	"writ.v1.DecisionService/Withdraw":        recorded(caller, aWrite).writing(),
	"writ.v1.DecisionService/Release":         recorded(caller, aWrite).writing(),
	"writ.v1.DecisionService/GetKeys":         publicKeys,

	"writ.v1.ApprovalService/Approve":      recorded(approver, aWrite).writing(),
	"writ.v1.ApprovalService/Reject":       recorded(approver, aWrite).writing(),
	"writ.v1.ApprovalService/Settle":       recorded(approver, aWrite).writing(),
	"writ.v1.ApprovalService/GetRequest":   recorded(approver, aCall),
	"writ.v1.ApprovalService/ListRequests": recorded(approver, aCall),
	// A watch takes Streams for itself, since the console opens one too.
	"writ.v1.ApprovalService/WatchRequests": recorded(approver, aCall),

	"writ.v1.AuditService/GetCheckpoint":   recorded(auditor, aCall),
	"writ.v1.AuditService/GetProof":        recorded(auditor, aCall),
	"writ.v1.AuditService/Search":          recorded(auditor, aCall),
	"writ.v1.AuditService/ListRuleChanges": recorded(auditor, aCall),
	// A monitor or a deploy job polls this one.
	"writ.v1.AuditService/GetServerStatus": {role: auditor, holds: aCall, traced: true, counted: true},
	"writ.v1.AuditService/Export":          recorded(auditor, aStream),
	"writ.v1.AuditService/GetActivity":     recorded(auditor, aCall).openTo(approver),
	"writ.v1.AuditService/ListRefusals":    recorded(auditor, aCall).openTo(approver),
	"writ.v1.AuditService/ListTotals":      recorded(auditor, aCall).openTo(approver),

	"grpc.health.v1.Health/Check":                                   openCall,
	"grpc.health.v1.Health/List":                                    openCall,
	"grpc.health.v1.Health/Watch":                                   openStream,
	"grpc.reflection.v1.ServerReflection/ServerReflectionInfo":      openStream,
	"grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": openStream,

	HTTPCheck:    decision,
	HTTPValidate: decision,
	Explain:      decision,
	// Any principal may list the tools. Each tool then needs a caller.
	MCP:     {key: keyOptional, holds: aCall, traced: true, counted: true},
	KeySets: {key: keyPreferred, rate: noRate, holds: []Limit{KeyLookups}},
	// The console finds its approver by a session's cookie, behind these two.
	Pages:      {key: keyIgnored, rate: noRate, holds: aCall},
	Ceremonies: {key: keyIgnored, rate: ceremonyRate, holds: aCall},
	// These hold nothing, since they must answer under overload. The series name every mandate and clause.
	Healthz:      {key: keyIgnored, rate: noRate},
	Metrics:      {role: auditor, rate: noRate},
	LocalMetrics: {key: keyOptional, rate: noRate},
}
