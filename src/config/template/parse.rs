//! Builds a template's tree.

use std::vec;

use serde_json::Value;

use super::functions::Function;
use super::lex::{Piece, Token};
use super::on_line;

/// For blocks, and again for parentheses. It bounds the stack in parsing and rendering.
const MAX_NESTING: usize = 32;

#[derive(Debug)]
pub enum Statement {
    Text(String),
    /// Prints, unless the pipeline declares a variable.
    Action(Pipeline),
    Block {
        keyword: Keyword,
        head: Pipeline,
        body: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keyword {
    If,
    With,
    Range,
}

#[derive(Debug)]
pub struct Pipeline {
    pub line: usize,
    pub declares: Vec<String>,
    pub stages: Vec<Stage>,
}

#[derive(Debug)]
pub enum Stage {
    Operand(Operand),
    Call(Function, Vec<Operand>),
}

#[derive(Debug)]
pub struct Operand {
    pub origin: Origin,
    pub fields: Vec<String>,
}

#[derive(Debug)]
pub enum Origin {
    Dot,
    Variable(String),
    Literal(Value),
    Group(Vec<Stage>),
}

pub fn parse(pieces: Vec<Piece>) -> Result<Vec<Statement>, String> {
    let mut parser = Parser { pieces: pieces.into_iter(), line: 1, variables: vec!["$"] };
    match parser.statements(0) {
        Ok((statements, Ending::Input)) => Ok(statements),
        Ok(_) => Err(on_line(parser.line, "`else` or `end` has no block to belong to")),
        Err(cause) => Err(on_line(parser.line, &cause)),
    }
}

/// What a run of statements stopped at.
enum Ending<'a> {
    Input,
    End,
    Else(Vec<Token<'a>>),
}

struct Parser<'a> {
    pieces: vec::IntoIter<Piece<'a>>,
    line: usize,
    variables: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn statements(&mut self, depth: usize) -> Result<(Vec<Statement>, Ending<'a>), String> {
        let mut statements = Vec::new();
        let outer_variables = self.variables.len();
        let ending = loop {
            let tokens = match self.pieces.next() {
                None => break Ending::Input,
                Some(Piece::Text(text)) => {
                    statements.push(Statement::Text(text.to_owned()));
                    continue;
                }
                Some(Piece::Action { line, tokens }) => {
                    self.line = line;
                    tokens
                }
            };
            statements.push(match tokens.as_slice() {
                [Token::Word("end")] => break Ending::End,
                [Token::Word("else"), rest @ ..] => break Ending::Else(rest.to_vec()),
                [Token::Word("if" | "with" | "range"), ..] => self.block(&tokens, depth + 1)?,
                _ => Statement::Action(self.pipeline(&tokens, false)?),
            });
        };
        self.variables.truncate(outer_variables);
        Ok((statements, ending))
    }

    fn block(&mut self, tokens: &[Token<'a>], depth: usize) -> Result<Statement, String> {
        check_nesting(depth)?;
        let (keyword, head) = match tokens {
            [Token::Word("if"), head @ ..] => (Keyword::If, head),
            [Token::Word("with"), head @ ..] => (Keyword::With, head),
            [Token::Word("range"), head @ ..] => (Keyword::Range, head),
            _ => return Err("only `if` or `with` may follow `else`".into()),
        };
        let outer_variables = self.variables.len();
        let head = self.pipeline(head, keyword == Keyword::Range)?;
        let (body, ending) = self.statements(depth)?;
        let (otherwise, ending) = match ending {
            Ending::Else(chained) if chained.is_empty() => self.statements(depth)?,
            Ending::Else(chained) => (vec![self.block(&chained, depth + 1)?], Ending::End),
            ending => (Vec::new(), ending),
        };
        if !matches!(ending, Ending::End) {
            self.line = head.line;
            return Err("this block needs an `{{end}}`".into());
        }
        self.variables.truncate(outer_variables);
        Ok(Statement::Block { keyword, head, body, otherwise })
    }

    fn pipeline(&mut self, tokens: &[Token<'a>], is_range: bool) -> Result<Pipeline, String> {
        use Token::{Comma, Declare, Word};
        let (names, mut rest) = match tokens {
            [Word(name), Declare, rest @ ..] => (vec![*name], rest),
            [Word(key), Comma, Word(item), Declare, rest @ ..] if is_range => {
                (vec![*key, *item], rest)
            }
            _ => (Vec::new(), tokens),
        };
        if let Some(name) = names.iter().find(|name| !name.starts_with('$') || name.contains('.')) {
            return Err(format!("`{name}` is not a variable"));
        }
        let stages = self.stages(&mut rest, 0)?;
        if !rest.is_empty() {
            return Err("`)` closes nothing".into());
        }
        self.variables.extend(&names);
        Ok(Pipeline {
            line: self.line,
            declares: names.into_iter().map(String::from).collect(),
            stages,
        })
    }

    /// Reads up to a `)` or the end of the action.
    fn stages(&self, rest: &mut &[Token], depth: usize) -> Result<Vec<Stage>, String> {
        check_nesting(depth)?;
        let mut stages = Vec::new();
        loop {
            let mut function = None;
            if let [Token::Word(name), after @ ..] = *rest
                && !name.starts_with(['.', '$'])
            {
                function = Some(Function::named(name)?);
                *rest = after;
            }
            let mut operands = Vec::new();
            while !matches!(rest.first(), None | Some(Token::Pipe | Token::Close(_))) {
                operands.push(self.operand(rest, depth)?);
            }
            stages.push(match (function, operands.len()) {
                (Some(function), _) => Stage::Call(function, operands),
                (None, 0) => return Err("a value is missing".into()),
                (None, 1) if stages.is_empty() => Stage::Operand(operands.remove(0)),
                (None, _) => {
                    return Err("only functions take arguments; methods are not supported".into());
                }
            });
            let [Token::Pipe, after @ ..] = *rest else { return Ok(stages) };
            *rest = after;
        }
    }

    fn operand(&self, rest: &mut &[Token], depth: usize) -> Result<Operand, String> {
        let (origin, path) = match rest.split_off_first() {
            Some(Token::Literal(value)) => (Origin::Literal(value.clone()), ""),
            Some(Token::Word(".")) => (Origin::Dot, ""),
            Some(Token::Word(path)) if path.starts_with('.') => (Origin::Dot, *path),
            Some(Token::Word(word)) => {
                let (name, path) = word.split_at(word.find('.').unwrap_or(word.len()));
                if !self.variables.contains(&name) {
                    return Err(format!("`{word}` is neither a field nor a declared variable"));
                }
                (Origin::Variable(name.to_owned()), path)
            }
            Some(Token::Open) => match (self.stages(rest, depth + 1)?, rest.split_off_first()) {
                (stages, Some(Token::Close(path))) => (Origin::Group(stages), *path),
                _ => return Err("`(` is never closed".into()),
            },
            _ => return Err("`,` or `:=` is out of place".into()),
        };
        let fields: Vec<_> = path.split('.').skip(1).map(String::from).collect();
        if fields.iter().any(String::is_empty) {
            return Err(format!("`{path}` has a dot without a field"));
        }
        Ok(Operand { origin, fields })
    }
}

fn check_nesting(depth: usize) -> Result<(), String> {
    if depth > MAX_NESTING {
        Err(format!("nested more than {MAX_NESTING} levels deep"))
    } else {
        Ok(())
    }
}
