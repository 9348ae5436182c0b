use super::Param;

/// A `WHERE` clause made of whichever filters the caller gave.
#[derive(Clone, Default)]
pub(crate) struct Conditions<'p> {
    clauses: Vec<String>,
    pub(crate) params: Vec<Param<'p>>,
}

impl<'p> Conditions<'p> {
    /// Adds a clause, with a bare `?` for each parameter.
    pub(crate) fn add(&mut self, clause: &str, params: impl IntoIterator<Item = Param<'p>>) {
        let mut pieces = clause.split('?');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for (piece, param) in pieces.zip(params) {
            self.params.push(param);
            numbered += &format!("?{}{piece}", self.params.len());
        }
        self.clauses.push(numbered);
    }

    pub(crate) fn add_if_some(&mut self, clause: &str, param: Option<impl Into<Param<'p>>>) {
        if let Some(param) = param {
            self.add(clause, [param.into()]);
        }
    }

    /// Adds that `column` is one of `values`, unless there are none.
    pub(crate) fn add_if_any(&mut self, column: &str, values: impl IntoIterator<Item: Into<Param<'p>>>) {
        let values: Vec<_> = values.into_iter().map(Into::into).collect();
        match values.len() {
            0 => {}
            1 => self.add(&format!("{column} = ?"), values),
            count => self.add(&format!("{column} IN ({})", vec!["?"; count].join(", ")), values),
        }
    }

    /// Adds `outer`, with the clauses that `fill` adds in place of its `{}`, unless it adds none.
    pub(crate) fn add_nested(&mut self, outer: &str, fill: impl FnOnce(&mut Self)) {
        let start = self.clauses.len();
        fill(self);
        let inner = self.clauses.split_off(start);
        if !inner.is_empty() {
            self.clauses.push(outer.replace("{}", &inner.join(" AND ")));
        }
    }

    pub(crate) fn sql(&self) -> String {
        if self.clauses.is_empty() { "true".to_owned() } else { self.clauses.join(" AND ") }
    }
}
