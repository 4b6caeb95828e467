//! Lua's source as words, strings and signs.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// A string has its quotes.
    pub text: &'a str,
    pub line: u32,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    pub fn string(&self) -> Option<String> {
        let inner = self.text.strip_prefix(['"', '\'', '`']).and_then(|rest| rest.get(..rest.len().checked_sub(1)?));
        inner
            .map(|inner| inner.replace("\\\\", "\\"))
            .or_else(|| Some(self.text.strip_prefix("[[")?.strip_suffix("]]")?.into()))
    }
}

/// The length of the `[==[ ]==]` that `rest` starts with.
fn long_bracket(rest: &str) -> Option<usize> {
    let level = rest.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
    let close = format!("]{}]", "=".repeat(level));
    rest[1 + level..].starts_with('[').then(|| rest.find(&close).map_or(rest.len(), |end| end + close.len()))
}

/// Splits source that is known to compile.
pub fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let mut escaped = false;
        let length = match first {
            '-' if rest.starts_with("--") => {
                long_bracket(&rest[2..]).map(|length| 2 + length).or_else(|| rest.find('\n'))
            }
            '"' | '\'' | '`' => rest[1..]
                .find(|c| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = c == '\\';
                        c == first
                    }
                })
                .map(|end| end + 2),
            '.' | '=' if rest[1..].starts_with(first) => Some(2),
            _ if first.is_ascii_alphanumeric() || first == '_' => {
                rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            }
            _ => long_bracket(rest).or(Some(first.len_utf8())),
        };
        let text;
        (text, rest) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.extend((!first.is_whitespace() && !text.starts_with("--")).then_some(Token { text, line }));
        line += text.matches('\n').count() as u32;
    }
    tokens
}
