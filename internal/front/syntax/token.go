package syntax

import "github.com/tarry/tarry/internal/diag"

// A token is the bytes of the source from start up to end.
type token struct {
	kind       kind
	start, end int32
	problem    *diag.Diagnostic // why a tInvalid is one; reported only if the parser gets that far
}

type kind uint8

const (
	tEOF kind = iota
	tInvalid

	tLower // name
	tUpper // Name
	tInt
	tFloat
	tChar
	tString
	tQuoted   // {|…|}
	tLabel    // ~name:
	tOptLabel // ?name:

	tLParen
	tRParen
	tLBracket
	tRBracket
	tLArray
	tRArray
	tLBrace
	tRBrace
	tAttribute      // [@
	tItemAttribute  // [@@
	tFloatAttribute // [@@@
	tExtension      // [%
	tArrow
	tBackArrow
	tBackquote
	tBar
	tCoerce // :>
	tColon
	tComma
	tCons
	tDot
	tDotDot
	tHash
	tQuestion
	tQuote
	tSemi
	tSemiSemi
	tTilde
	tUnderscore

	// The operators, which are names when in parentheses.
	tAssign
	tOr
	tAmpersand
	tEqual
	tCompare // = < > | & $ and what starts with them, and !=
	tConcat  // @… ^…
	tSign    // + - +. -.
	tAdd     // +… -…
	tStar
	tMultiply // *… /… %… mod land lor lxor
	tPower    // **… lsl lsr asr
	tHashOp   // #…
	tPrefix   // !… ~… ?…
	tLetOp
	tAndOp

	// The keywords.
	tAnd
	tAs
	tAssert
	tBegin
	tDo
	tDone
	tDownto
	tElse
	tEnd
	tException
	tExternal
	tFalse
	tFor
	tFun
	tFunction
	tIf
	tIn
	tInclude
	tLet
	tMatch
	tModule
	tNonrec
	tOf
	tOpen
	tRec
	tSig
	tStruct
	tThen
	tTo
	tTrue
	tTry
	tType
	tWhen
	tWith
	tReserved // a keyword of one of OCaml's features that Tarry leaves out
)

func (k kind) isOperator() bool { return tAssign <= k && k <= tAndOp }
func (k kind) isKeyword() bool  { return k >= tAnd }

func (k kind) isLiteral() bool { return tInt <= k && k <= tQuoted || k == tTrue || k == tFalse }

func (k kind) startsItem() bool {
	switch k {
	case tLet, tType, tException, tExternal, tModule, tOpen, tInclude, tFloatAttribute:
		return true
	default:
		return false
	}
}

func (k kind) opens() bool {
	switch k {
	case tLParen, tLBracket, tLArray, tLBrace, tAttribute, tItemAttribute, tFloatAttribute, tExtension,
		tBegin, tStruct, tSig:
		return true
	default:
		return false
	}
}

func (k kind) closes() bool {
	return k == tRParen || k == tRBracket || k == tRArray || k == tRBrace || k == tEnd
}

// wordKind classifies a word that starts with a lower-case letter or an underscore.
func wordKind(word string) kind {
	switch word {
	case "_":
		return tUnderscore
	case "or":
		return tOr
	case "mod", "land", "lor", "lxor":
		return tMultiply
	case "lsl", "lsr", "asr":
		return tPower
	case "class", "constraint", "functor", "inherit", "initializer", "lazy", "method", "mutable", "new", "object",
		"private", "val", "virtual", "while":
		return tReserved
	case "and":
		return tAnd
	case "as":
		return tAs
	case "assert":
		return tAssert
	case "begin":
		return tBegin
	case "do":
		return tDo
	case "done":
		return tDone
	case "downto":
		return tDownto
	case "else":
		return tElse
	case "end":
		return tEnd
	case "exception":
		return tException
	case "external":
		return tExternal
	case "false":
		return tFalse
	case "for":
		return tFor
	case "fun":
		return tFun
	case "function":
		return tFunction
	case "if":
		return tIf
	case "in":
		return tIn
	case "include":
		return tInclude
	case "let":
		return tLet
	case "match":
		return tMatch
	case "module":
		return tModule
	case "nonrec":
		return tNonrec
	case "of":
		return tOf
	case "open":
		return tOpen
	case "rec":
		return tRec
	case "sig":
		return tSig
	case "struct":
		return tStruct
	case "then":
		return tThen
	case "to":
		return tTo
	case "true":
		return tTrue
	case "try":
		return tTry
	case "type":
		return tType
	case "when":
		return tWhen
	case "with":
		return tWith
	}
	return tLower
}

// symbolKind classifies a run of operator characters. As in OCaml, the first ones decide its precedence.
func symbolKind(symbol string) kind {
	switch symbol {
	case "=":
		return tEqual
	case "->":
		return tArrow
	case "<-":
		return tBackArrow
	case "|":
		return tBar
	case "||":
		return tOr
	case "&", "&&":
		return tAmpersand
	case "+", "-", "+.", "-.":
		return tSign
	case "*":
		return tStar
	case "!=":
		return tCompare
	case "~":
		return tTilde
	case "?":
		return tQuestion
	case "#":
		return tHash
	}
	switch symbol[0] {
	case '!', '~', '?':
		return tPrefix
	case '#':
		return tHashOp
	case '@', '^':
		return tConcat
	case '+', '-':
		return tAdd
	case '*', '/', '%':
		if symbol[0] == '*' && symbol[1] == '*' {
			return tPower
		}
		return tMultiply
	}
	return tCompare
}
