//! The marks `{own seller COLUMN}` and `{own warehouse COLUMN}`, which hold a statement to its transaction's scope.

use std::borrow::Cow;
use std::collections::BTreeSet;

use trueshelf_core::Scope;

use super::Param;

const MARK: &str = "{own ";

/// Makes a test of each mark, and adds the parameters that it needs.
pub(super) fn expand<'a>(
    sql: &'a str,
    params: &'a [Param<'a>],
    scope: &'a Scope,
) -> (Cow<'a, str>, Cow<'a, [Param<'a>]>) {
    let mut params = Cow::Borrowed(params);
    if !sql.contains(MARK) {
        return (sql.into(), params);
    }
    let mut parts = sql.split(MARK);
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (mark, rest) = part.split_once('}').expect("a mark is closed");
        expanded += &match mark.split_once(' ') {
            Some(("seller", column)) => among(column, scope.sellers(), &mut params),
            Some(("warehouse", column)) => among(column, scope.warehouses(), &mut params),
            _ => unreachable!("`{mark}` is neither a seller's column nor a warehouse's"),
        };
        expanded += rest;
    }
    (expanded.into(), params)
}

/// Unlike a filter's list, an empty one matches nothing.
fn among<'a, T>(column: &str, members: Option<&'a BTreeSet<T>>, params: &mut Cow<'a, [Param<'a>]>) -> String
where
    &'a T: Into<Param<'a>>,
{
    match members {
        None => "true".to_owned(),
        Some(members) if members.is_empty() => "false".to_owned(),
        Some(members) => {
            let numbers = Vec::from_iter((1..=members.len()).map(|n| format!("?{}", params.len() + n)));
            params.to_mut().extend(members.iter().map(Into::into));
            format!("{column} IN ({})", numbers.join(", "))
        }
    }
}
