package syntax

// These methods say which nodes belong to which of the interfaces.

func (*Let) item()        {}
func (*Eval) item()       {}
func (*Types) item()      {}
func (*Exception) item()  {}
func (*External) item()   {}
func (*ModuleDef) item()  {}
func (*Open) item()       {}
func (*Include) item()    {}
func (*ModuleType) item() {}
func (*Val) item()        {}
func (*ModuleSpec) item() {}
func (*IncludeSig) item() {}

func (*Let) step()       {}
func (*Eval) step()      {}
func (*ModuleDef) step() {}
func (*Open) step()      {}

func (*Module) moduleExpr()      {}
func (*ModuleRef) moduleExpr()   {}
func (*ModuleApply) moduleExpr() {}
func (*Ascribed) moduleExpr()    {}

func (*Sig) signature()     {}
func (*SigRef) signature()  {}
func (*SigWith) signature() {}

func (*TypeVar) typ()   {}
func (*TypeAny) typ()   {}
func (*TypeName) typ()  {}
func (*TypeTuple) typ() {}
func (*TypeArrow) typ() {}

func (*Literal) pattern()      {}
func (*PatAny) pattern()       {}
func (*PatVar) pattern()       {}
func (*PatRange) pattern()     {}
func (*PatTuple) pattern()     {}
func (*PatConstruct) pattern() {}
func (*PatList) pattern()      {}
func (*PatCons) pattern()      {}
func (*PatArray) pattern()     {}
func (*PatRecord) pattern()    {}
func (*PatOr) pattern()        {}
func (*PatAlias) pattern()     {}
func (*PatAnnotated) pattern() {}
func (*PatException) pattern() {}
func (*PatOpen) pattern()      {}

func (*Literal) expr()   {}
func (*Var) expr()       {}
func (*Construct) expr() {}
func (*Apply) expr()     {}
func (*Fun) expr()       {}
func (*Function) expr()  {}
func (*Match) expr()     {}
func (*Try) expr()       {}
func (*If) expr()        {}
func (*Block) expr()     {}
func (*LetOp) expr()     {}
func (*For) expr()       {}
func (*Assert) expr()    {}
func (*Tuple) expr()     {}
func (*List) expr()      {}
func (*Cons) expr()      {}
func (*Array) expr()     {}
func (*Record) expr()    {}
func (*Field) expr()     {}
func (*Annotated) expr() {}
