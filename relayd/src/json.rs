//! JSON of any shape, from outside. Parsed, `[[0],[0],…]` takes a hundred times its length, so size is no bound.

use std::cell::Cell;
use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// More than a model writes in one message.
const MOST_VALUES: usize = 50_000;

/// `None` unless it is JSON, and within the bound.
pub fn parse(text: &[u8]) -> Option<Value> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    Budget(&Cell::new(MOST_VALUES)).deserialize(&mut parser).ok().filter(|_| parser.end().is_ok())
}

/// For `deserialize_with`.
pub fn object<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Map<String, Value>>, D::Error> {
    match Budget(&Cell::new(MOST_VALUES)).deserialize(deserializer)? {
        Value::Object(fields) => Ok(Some(fields)),
        Value::Null => Ok(None),
        _ => Err(D::Error::custom("not an object")),
    }
}

/// How many more values may be made.
#[derive(Clone, Copy)]
struct Budget<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Budget<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.0.set(self.0.get().checked_sub(1).ok_or_else(|| D::Error::custom("too many values"))?);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Budget<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let name = std::marker::PhantomData::<String>;
        std::iter::from_fn(|| fields.next_entry_seed(name, self).transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn within_the_bound_it_is_plain_json() {
        for text in [r#"{"b":[1,-2,0.5,true,null],"a":{"c":"\n,[{"},"b":18446744073709551615}"#, "{} x", "[1,", ""] {
            let written = |value: Value| value.to_string();
            assert_eq!(parse(text.as_bytes()).map(written), serde_json::from_str(text).ok().map(written));
        }
    }

    #[test]
    fn values_count_and_text_does_not() {
        let zeros = |count: usize| format!("[{}0]", "0,".repeat(count - 1));
        assert!(parse(zeros(MOST_VALUES - 1).as_bytes()).is_some());
        assert!(parse(zeros(MOST_VALUES).as_bytes()).is_none());
        assert!(parse(format!("\"{}\"", zeros(MOST_VALUES)).as_bytes()).is_some());
    }
}
