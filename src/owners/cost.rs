//! What patterns and OWNERS files cost, judged before anything is compiled.
//!
//! A cost is an estimate in bytes of memory. The time to compile and to match grows with it.

use regex_syntax::ast::{
    Ast, ClassSet, ClassSetItem, Flag, Flags, RepetitionKind, RepetitionRange,
};

use super::Source;

/// For the filters of one OWNERS file.
pub(super) const MAX_FILE_COST: usize = 4 << 20;
/// For all the files that are read together.
const MAX_TOTAL_COST: usize = 32 << 20;

pub(super) const NAME: usize = 16;
/// What even the shortest pattern takes.
const PATTERN: usize = 8 << 10;
const CHARACTER: usize = 64;
/// A dot, or another range that reaches beyond ASCII.
const WIDE_RANGE: usize = 1 << 10;
/// Such as `\pL`, with its hundreds of ranges.
const UNICODE_CLASS: usize = 48 << 10;
const CODE_POINTS: usize = char::MAX as usize;

/// Adds up the files that are read for one pull request.
#[derive(Default)]
pub struct Total(usize);

impl Total {
    /// The error is the cause of a refusal.
    pub fn add(&mut self, source: &Source) -> Result<(), String> {
        self.0 += source.cost();
        if self.0 <= MAX_TOTAL_COST {
            return Ok(());
        }
        Err(format!(
            "with the other OWNERS files needed here, it would take more than {} MiB; use fewer \
             or simpler filters, or change fewer directories at once",
            MAX_TOTAL_COST >> 20
        ))
    }
}

pub(super) fn of_pattern(pattern: &Ast) -> usize {
    let mut meter = Meter::default();
    let size = meter.size(pattern);
    // To ignore case, the compiler visits each code point of each class.
    let folding = if meter.ignores_case { meter.code_points } else { 0 };
    size.saturating_add(PATTERN + folding)
}

#[derive(Default)]
struct Meter {
    ignores_case: bool,
    code_points: usize,
}

impl Meter {
    fn size(&mut self, pattern: &Ast) -> usize {
        let inside = match pattern {
            Ast::Empty(_) | Ast::Literal(_) | Ast::Assertion(_) => 0,
            Ast::Dot(_) => WIDE_RANGE,
            Ast::ClassUnicode(_) | Ast::ClassPerl(_) => self.unicode_class(),
            Ast::ClassBracketed(class) => {
                self.set(&class.kind) + WIDE_RANGE * usize::from(class.negated)
            }
            Ast::Flags(set) => {
                self.note(Some(&set.flags));
                0
            }
            Ast::Group(group) => {
                self.note(group.flags());
                self.size(&group.ast)
            }
            Ast::Alternation(choice) => self.sum(&choice.asts),
            Ast::Concat(row) => self.sum(&row.asts),
            Ast::Repetition(repeated) => {
                use RepetitionRange::{AtLeast, Bounded, Exactly};
                let copies = match repeated.op.kind {
                    RepetitionKind::Range(Exactly(n) | AtLeast(n) | Bounded(_, n)) => n.max(1),
                    _ => 1,
                };
                self.size(&repeated.ast).saturating_mul(copies as usize)
            }
        };
        inside.saturating_add(CHARACTER)
    }

    fn sum(&mut self, parts: &[Ast]) -> usize {
        parts.iter().map(|part| self.size(part)).fold(0, usize::saturating_add)
    }

    fn note(&mut self, flags: Option<&Flags>) {
        self.ignores_case |=
            flags.and_then(|it| it.flag_state(Flag::CaseInsensitive)) == Some(true);
    }

    fn set(&mut self, set: &ClassSet) -> usize {
        match set {
            ClassSet::Item(item) => self.member(item),
            ClassSet::BinaryOp(both) => self.set(&both.lhs) + self.set(&both.rhs),
        }
    }

    fn member(&mut self, member: &ClassSetItem) -> usize {
        match member {
            ClassSetItem::Union(all) => all.items.iter().map(|it| self.member(it)).sum(),
            ClassSetItem::Unicode(_) | ClassSetItem::Perl(_) => self.unicode_class(),
            ClassSetItem::Range(range) if !range.end.c.is_ascii() => {
                self.wide_range(range.end.c as usize - range.start.c as usize)
            }
            ClassSetItem::Ascii(named) if named.negated => self.wide_range(CODE_POINTS),
            ClassSetItem::Bracketed(inner) if inner.negated => {
                self.set(&inner.kind) + self.wide_range(CODE_POINTS)
            }
            ClassSetItem::Bracketed(inner) => self.set(&inner.kind),
            _ => CHARACTER / 4,
        }
    }

    fn wide_range(&mut self, code_points: usize) -> usize {
        self.code_points += code_points;
        WIDE_RANGE
    }

    fn unicode_class(&mut self) -> usize {
        self.code_points += CODE_POINTS;
        UNICODE_CLASS
    }
}
