/// Text from outside, made short and inert enough for a log or a terminal.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 200;
    let ellipsis = if text.len() > LONGEST { "…" } else { "" };
    format!("{:?}{ellipsis}", &text[..text.floor_char_boundary(LONGEST)])
}
