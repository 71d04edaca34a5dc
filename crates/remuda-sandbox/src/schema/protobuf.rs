//! Request bodies in Kubernetes' protobuf, read as JSON. Zeros are kept: `conform` knows which of them count.
//!
//! By hand, since a library needs generated types or descriptors for every kind, and this needs only the schema.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use remuda_model::{Span, Time};
use serde_json::{Value, json};

use super::{Schema, Type};
use crate::clock;
use crate::json::Json;

const DEEPEST: usize = 40;

#[derive(Clone, Copy)]
enum Wire<'a> {
    Varint(u64),
    Fixed(u64),
    Bytes(&'a [u8]),
}

type Outcome<T> = Result<T, &'static str>;

pub(crate) fn decode(body: &[u8], schema: &Schema) -> Outcome<Value> {
    let envelope = Wire::Bytes(body.strip_prefix(b"k8s\0").ok_or("it does not start as Kubernetes' protobuf does")?);
    let mut document = value(envelope.field(2)?.unwrap_or(Wire::Bytes(&[])), schema, 0)?;
    if let Some(type_meta) = envelope.field(1)? {
        document.set("apiVersion", type_meta.text_field(1)?);
        document.set("kind", type_meta.text_field(2)?);
    }
    Ok(document)
}

fn value(wire: Wire<'_>, schema: &Schema, depth: usize) -> Outcome<Value> {
    Ok(match (&schema.ty, wire) {
        (Type::Text, _) => wire.text()?.into(),
        (Type::Bytes, _) => BASE64_STANDARD.encode(wire.bytes()?).into(),
        (Type::Int32, _) => (wire.integer()? as i32).into(),
        (Type::Int64, _) => wire.integer()?.into(),
        (Type::Boolean, _) => (wire.integer()? != 0).into(),
        (Type::Number, Wire::Fixed(bits)) => f64::from_bits(bits).into(),
        (Type::Quantity, _) => wire.field(1)?.map(Wire::text).transpose()?.into(),
        (Type::IntOrString, _) if wire.integer_field(1)? == 1 => wire.text_field(3)?.into(),
        (Type::IntOrString, _) => (wire.integer_field(2)? as i32).into(),
        (Type::Time | Type::MicroTime, Wire::Bytes([])) => Value::Null,
        (Type::Time | Type::MicroTime, _) => {
            let seconds = clock::stamp(Time(0) + Span::seconds(wire.integer_field(1)?));
            let micros = wire.integer_field(2)?.clamp(0, 999_999_999) / 1000;
            format!("{}.{micros:06}Z", seconds.trim_end_matches('Z')).into()
        }
        (Type::Any, _) => match wire.field(1)?.map(Wire::bytes).transpose()? {
            None | Some([]) => Value::Null,
            Some(raw) => serde_json::from_slice(raw).map_err(|_| "an embedded document is not JSON")?,
        },
        // A list inside a map is wrapped in a message.
        (Type::List(item), _) => {
            wire.fields()?.into_iter().map(|(_, each)| value(each, item, depth)).collect::<Outcome<_>>()?
        }
        (Type::Named(_), _) if depth < DEEPEST => {
            let mut object = json!({});
            message(wire, schema, &[], &mut object, depth + 1)?;
            object
        }
        _ => return Err("a field has the wrong type, or is nested too deeply"),
    })
}

/// `prefix` leads to the inlined struct that the message is.
fn message(wire: Wire<'_>, schema: &Schema, prefix: &[u64], object: &mut Value, depth: usize) -> Outcome<()> {
    for (number, wire) in wire.fields()? {
        let numbers = [prefix, &[number]].concat();
        let Some(field) = schema.fields().iter().find(|field| field.numbers.starts_with(&numbers)) else { continue };
        if field.numbers.len() > numbers.len() {
            message(wire, schema, &numbers, object, depth)?;
            continue;
        }
        match (&field.schema.ty, wire) {
            (Type::List(item), Wire::Bytes(mut packed)) if matches!(item.ty, Type::Int32 | Type::Int64) => {
                while !packed.is_empty() {
                    object.push(&field.name, value(Wire::Varint(varint(&mut packed)?), item, depth)?);
                }
            }
            (Type::List(item), _) => object.push(&field.name, value(wire, item, depth)?),
            (Type::Map(member), _) => {
                let entry = wire.field(2)?.map(|entry| value(entry, member, depth)).transpose()?;
                object.slot(&field.name).object().insert(wire.text_field(1)?, entry.unwrap_or_default());
            }
            _ => object.set(&field.name, value(wire, &field.schema, depth)?),
        }
    }
    Ok(())
}

impl<'a> Wire<'a> {
    fn bytes(self) -> Outcome<&'a [u8]> {
        if let Wire::Bytes(bytes) = self { Ok(bytes) } else { Err("a number stands where bytes belong") }
    }

    fn integer(self) -> Outcome<i64> {
        if let Wire::Varint(bits) = self { Ok(bits as i64) } else { Err("bytes stand where a number belongs") }
    }

    fn text(self) -> Outcome<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    fn fields(self) -> Outcome<Vec<(u64, Wire<'a>)>> {
        let (mut rest, mut fields) = (self.bytes()?, Vec::new());
        while !rest.is_empty() {
            let tag = varint(&mut rest)?;
            let little_endian = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let wire = match tag & 7 {
                0 => Wire::Varint(varint(&mut rest)?),
                1 => Wire::Fixed(little_endian(take(&mut rest, 8)?)),
                2 => Wire::Bytes(varint(&mut rest).and_then(|length| take(&mut rest, length))?),
                5 => Wire::Fixed(little_endian(take(&mut rest, 4)?)),
                _ => return Err("illegal wire type"),
            };
            fields.push((tag >> 3, wire));
        }
        Ok(fields)
    }

    fn field(self, wanted: u64) -> Outcome<Option<Wire<'a>>> {
        Ok(self.fields()?.into_iter().rfind(|(number, _)| *number == wanted).map(|(_, wire)| wire))
    }

    fn text_field(self, number: u64) -> Outcome<String> {
        self.field(number)?.map_or(Ok(String::new()), Wire::text)
    }

    fn integer_field(self, number: u64) -> Outcome<i64> {
        self.field(number)?.map_or(Ok(0), Wire::integer)
    }
}

fn take<'a>(rest: &mut &'a [u8], length: u64) -> Outcome<&'a [u8]> {
    usize::try_from(length).ok().and_then(|length| rest.split_off(..length)).ok_or("unexpected EOF")
}

fn varint(rest: &mut &[u8]) -> Outcome<u64> {
    let mut bits = 0;
    for shift in (0..64).step_by(7) {
        let byte = take(rest, 1)?[0];
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(bits);
        }
    }
    Err("integer overflow")
}

#[cfg(test)]
mod tests {
    use remuda_model::Rng;

    use super::*;
    use crate::schema::conform;
    use crate::seeds::seeds;

    static POD: Schema = Schema::named("api.core.v1.Pod");

    fn varint(mut bits: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bits >= 0x80 {
            bytes.push(bits as u8 | 0x80);
            bits >>= 7;
        }
        [bytes, vec![bits as u8]].concat()
    }

    fn number(field: u64, value: i64) -> Vec<u8> {
        [varint(field << 3), varint(value as u64)].concat()
    }

    /// `content` inside each of these fields, the outermost first.
    fn nested(fields: &[u64], content: &[u8]) -> Vec<u8> {
        let wrap = |inner: Vec<u8>, field: &u64| [varint(field << 3 | 2), varint(inner.len() as u64), inner].concat();
        fields.iter().rev().fold(content.to_vec(), wrap)
    }

    fn read(schema: &Schema, object: &[u8]) -> Outcome<Value> {
        decode(&[b"k8s\0", &nested(&[2], object)[..]].concat(), schema)
    }

    /// The numbers are those of Kubernetes' `core/v1/generated.proto`.
    fn cases() -> Vec<(Vec<u8>, &'static str, Value)> {
        let cpu = [nested(&[1], b"cpu"), nested(&[2, 1], b"500m")].concat();
        let named_port = [number(1, 1), nested(&[3], b"web")].concat();
        vec![
            (nested(&[1, 1], b"solo"), "/metadata/name", json!("solo")),
            (nested(&[1, 8], &number(1, 86_400)), "/metadata/creationTimestamp", json!("1970-01-02T00:00:00Z")),
            (nested(&[1, 8], &[]), "/metadata/creationTimestamp", Value::Null),
            (nested(&[1, 11, 1], b"a.b/c"), "/metadata/labels", json!({"a.b/c": ""})),
            (nested(&[2], &number(4, 0)), "/spec/terminationGracePeriodSeconds", json!(0)),
            (nested(&[2], &number(11, 0)), "/spec/hostNetwork", Value::Null),
            (nested(&[2], &number(25, -5)), "/spec/priority", json!(-5)),
            (nested(&[2], &number(999, 1)), "/spec", json!({"containers": null})),
            (nested(&[2, 1, 2, 2], &[]), "/spec/volumes/0/emptyDir", json!({})),
            (nested(&[2, 2, 8, 2], &cpu), "/spec/containers/0/resources/requests/cpu", json!("500m")),
            (
                nested(&[2, 2, 10, 1, 3, 1], &named_port),
                "/spec/containers/0/livenessProbe/tcpSocket/port",
                json!("web"),
            ),
            (nested(&[2, 14, 4], &[7, 8]), "/spec/securityContext/supplementalGroups", json!([7, 8])),
        ]
    }

    #[test]
    fn fields_read_as_their_json() {
        for (bytes, pointer, expected) in cases() {
            let mut pod = read(&POD, &bytes).unwrap();
            conform(&POD, &mut pod).unwrap();
            assert_eq!(*pod.pointer(pointer).unwrap_or(&Value::Null), expected, "{pointer}");
        }
    }

    #[test]
    fn damaged_bodies_are_refused_or_read_as_a_pod() {
        let whole: Vec<u8> = cases().into_iter().flat_map(|(bytes, ..)| bytes).collect();
        let mut refused = 0;
        for seed in seeds(5000) {
            let (rng, mut bytes) = (&mut Rng::new(seed, "protobuf"), whole.clone());
            for _ in 0..=rng.below(3) {
                let at = rng.below(bytes.len());
                match rng.below(8) {
                    0 => drop(bytes.splice(at..at, varint(rng.draw()))),
                    1 => bytes.extend_from_within(at..),
                    _ => bytes[at] = rng.draw() as u8,
                }
            }
            match read(&POD, &bytes) {
                Ok(mut pod) => assert!(conform(&POD, &mut pod).unwrap_or_default().is_empty(), "seed {seed}"),
                Err(_) => refused += 1,
            }
        }
        let all = seeds(5000).count();
        assert!((all / 10..=all - all / 50).contains(&refused), "{refused}");
    }

    #[test]
    fn a_type_that_contains_itself_cannot_nest_without_end() {
        let schema = Schema::named("apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps");
        const NOT: u64 = 28;
        assert!(read(&schema, &nested(&[NOT; 3], &[])).unwrap().has("not.not.not"));
        assert!(read(&schema, &nested(&[NOT; 5000], &[])).is_err());
    }
}
