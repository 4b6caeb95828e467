//! Comparing two saves, so that a failure says where they differ.

use serde_json::Value;

pub fn parse(save: &[u8]) -> Value {
    serde_json::from_slice(save.splitn(2, |&byte| byte == b'\n').nth(1).unwrap()).unwrap()
}

/// Each place where two values differ. `is_allowed` is given the path and both values.
pub fn differences(a: &Value, b: &Value, is_allowed: &dyn Fn(&str, &Value, &Value) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    compare("", a, b, is_allowed, &mut found);
    found
}

fn compare(
    path: &str,
    a: &Value,
    b: &Value,
    is_allowed: &dyn Fn(&str, &Value, &Value) -> bool,
    found: &mut Vec<String>,
) {
    match (a, b) {
        _ if a == b || is_allowed(path, a, b) => {}
        (Value::Object(a_fields), Value::Object(b_fields)) => {
            for key in a_fields.keys().chain(b_fields.keys().filter(|key| !a_fields.contains_key(*key))) {
                compare(&format!("{path}/{key}"), &a[key], &b[key], is_allowed, found);
            }
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                compare(&format!("{path}/{index}"), a, b, is_allowed, found);
            }
        }
        _ => found.push(format!("{path}:\n    {a}\n    {b}")),
    }
}
