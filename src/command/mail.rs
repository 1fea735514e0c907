//! Finds the earlier messages that a mail client appends to a reply without `>` marks.

use std::sync::LazyLock;

use regex::Regex;

use super::markup::Markup;

/// A rule such as `-----Original Message-----`, or the headers of the message answered.
static DIVIDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx) ^\ {0,3} (?:
        -{2,} \ * (?i: original\ (?:message|mail) | forwarded\ message | replied\ message
            | ursprüngliche\ nachricht | message\ d.origine | mensaje\ original
            | 原始邮件 | 回复的原邮件 ) \ * -{2,}
        | Begin\ forwarded\ message:
        | \** (?:From|Von|De|发件人) \s? [:：] .* \n
          \** (?:Sent|Date|Subject|Gesendet|Envoyé|Enviado|发送时间) \s? [:：]
        # These two alone are as likely to be about versions.
        | \** From: (?: .* \w@\w .* \n \** To: | .* \n \** To: .* \n \** (?:Sent|Date|Subject|Cc): )
    )";
    Regex::new(pattern).expect("a valid pattern")
});

/// `On Monday, someone wrote:`, which clients wrap when it is long.
static ATTRIBUTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx) ^\ {0,3} (?:
        (?:On|Le|El|Em) \  (?:.*\n)?? .* (?:wrote|a\ écrit|escribió|escreveu)
        | Am \  .* \ schrieb\  .*
        | .* 写道
    ) \s? [:：] [\ \t]* $";
    Regex::new(pattern).expect("a valid pattern")
});

/// What tells an attribution from `On line 40 you wrote:`: an address, a time, a date or a day.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) \w@\w | \d[:：]\d\d | \b20\d\d | \d+/\d+/\d
        | \b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b
        | \b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\ \d";
    Regex::new(pattern).expect("a valid pattern")
});

pub(super) fn history_start(text: &str, markup: &Markup<'_>) -> Option<usize> {
    let is_live = |found: &regex::Match<'_>| !markup.is_set_apart(found.start());
    // What is marked as a quotation has an end, and the author may go on below it.
    let is_unmarked = |found: &regex::Match<'_>| {
        let quoted = text[found.end()..].trim_start();
        !quoted.starts_with('>') && !quoted.starts_with("```")
    };
    let divider = DIVIDER.find_iter(text).find(is_live);
    let attribution = ATTRIBUTION
        .find_iter(text)
        .filter(|found| STAMP.is_match(found.as_str()))
        .filter(is_live)
        .find(is_unmarked);
    divider.into_iter().chain(attribution).map(|found| found.start()).min()
}
