//! What the fields of a kind are, and how they merge.

mod conform;
pub(crate) mod custom;
pub(crate) mod facts;
pub(crate) mod openapi;
pub(crate) mod protobuf;
pub(crate) mod quantity;

use serde_json::Value;

pub(crate) use self::conform::conform;

pub(crate) const OBJECT_META: &str = "apimachinery.pkg.apis.meta.v1.ObjectMeta";

static ANY: Schema = Schema::of(Type::Any);

#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) ty: Type,
    /// For server-side apply: whether an object is owned and replaced whole. `None` leaves it to the type.
    pub(crate) atomic: Option<bool>,
    /// For server-side apply: what tells the items of a list apart. None for a set of values, and `None` if atomic.
    pub(crate) item_keys: Option<Vec<String>>,
    /// For strategic merge: what tells items apart. Empty for values, and `None` if the list is replaced.
    pub(crate) merge_key: Option<&'static str>,
    pub(crate) default: Option<Value>,
}

#[derive(Debug)]
pub(crate) enum Type {
    Any,
    Text,
    Bytes,
    Int32,
    Int64,
    Number,
    Boolean,
    Quantity,
    IntOrString,
    Time,
    MicroTime,
    List(Box<Schema>),
    Map(Box<Schema>),
    Struct(Vec<Field>),
    /// A struct in the table of facts.
    Named(&'static str),
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) schema: Schema,
    /// Its protobuf number, after those of the structs that it is inlined from.
    pub(crate) numbers: Vec<u64>,
    /// A zero differs from nothing.
    pub(crate) pointer: bool,
    /// It is written even if empty.
    pub(crate) always: bool,
    /// The only values that it takes, if it is an enumeration.
    pub(crate) choices: Vec<&'static str>,
}

impl Schema {
    pub(crate) const fn of(ty: Type) -> Schema {
        Schema { ty, atomic: None, item_keys: None, merge_key: None, default: None }
    }

    pub(crate) const fn named(name: &'static str) -> Schema {
        Schema::of(Type::Named(name))
    }

    fn resolved(&self) -> &Schema {
        match self.ty {
            Type::Named(name) => facts::schema(name).unwrap_or(&ANY),
            _ => self,
        }
    }

    /// Empty unless this is a struct.
    pub(crate) fn fields(&self) -> &[Field] {
        match &self.resolved().ty {
            Type::Struct(fields) => fields,
            _ => &[],
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// Of the value under a key of this object.
    pub(crate) fn member(&self, key: &str) -> &Schema {
        match &self.ty {
            Type::Map(values) => values,
            _ => self.field(key).map_or(&ANY, |field| &field.schema),
        }
    }

    /// Of the items of this list.
    pub(crate) fn item(&self) -> &Schema {
        match &self.ty {
            Type::List(items) => items,
            _ => &ANY,
        }
    }

    pub(crate) fn is_atomic(&self) -> bool {
        self.atomic.or(self.resolved().atomic).unwrap_or(false)
    }
}

/// `spec` and `replicas` make `spec.replicas`.
pub(crate) fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}
