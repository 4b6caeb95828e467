//! Comparing two saves, so that a failure says where they differ.

use serde_json::Value;
use std::collections::HashMap;

pub fn parse(save: &[u8]) -> Value {
    serde_json::from_slice(save.splitn(2, |&byte| byte == b'\n').nth(1).unwrap()).unwrap()
}

/// Objects of all kinds are numbered in one series, and only their order means anything. This puts each object's kind
/// and place where the save has its number.
pub fn with_objects_named(mut save: Value) -> Value {
    // References are only ever counted.
    let references = save["engine"]["world"]["objects"]["Reference"]["objects"].as_array_mut().unwrap();
    references.sort_by_key(|reference| ["options", "owner", "declaration"].map(|part| reference[part].to_string()));
    let mut names = HashMap::new();
    for (kind, store) in save["engine"]["world"]["objects"].as_object().unwrap() {
        for list in ["objects", "removed"] {
            for (place, object) in store[list].as_array().unwrap().iter().enumerate() {
                names.insert(object["serial"].as_u64().unwrap(), format!("{kind} {list} {place}"));
            }
        }
    }
    rename(&mut save, &names, false);
    save
}

fn rename(value: &mut Value, names: &HashMap<u64, String>, holds_handles: bool) {
    const HANDLE_KEYS: [&str; 8] =
        ["serial", "handle", "actor", "instigator", "player", "inside", "camera", "volume_states"];
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| rename(field, names, HANDLE_KEYS.contains(&&**key)))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, names, holds_handles)),
        _ => {
            if holds_handles && let Some(name) = value.as_u64().and_then(|serial| names.get(&serial)) {
                *value = name.clone().into();
            }
        }
    }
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
