//! A shape as JSON Schema, for editors.

use super::{ANY_KEY, Field, Shape};

impl Shape {
    pub fn schema(self) -> serde_json::Value {
        use Shape::*;
        use serde_json::json;
        match self {
            Any => json!(true),
            Text => json!({ "type": ["string", "number", "boolean"] }),
            Flag => json!({ "type": "boolean" }),
            Number => json!({ "type": "number" }),
            Count => {
                json!({ "type": ["integer", "string"], "minimum": 1, "pattern": "^0*[1-9][0-9]*$" })
            }
            Choice(words) => json!({ "enum": words }),
            List(item) => json!({ "type": "array", "items": item.schema() }),
            Map(value) => json!({ "type": "object", "additionalProperties": value.schema() }),
            Either(shapes) => {
                json!({ "anyOf": shapes.iter().map(|shape| shape.schema()).collect::<Vec<_>>() })
            }
            Record(fields) | Open(fields) => {
                let property = |field: &Field| {
                    if field.is_required {
                        field.shape.schema()
                    } else {
                        json!({ "anyOf": [field.shape.schema(), { "type": "null" }] })
                    }
                };
                let properties: serde_json::Value = fields
                    .iter()
                    .map(|field| (field.name, property(field)))
                    .collect();
                let required: Vec<_> = fields
                    .iter()
                    .filter(|field| field.is_required)
                    .map(|field| field.name)
                    .collect();
                let mut schema =
                    json!({ "type": "object", "properties": properties, "required": required });
                if let Some(others) = schema["properties"]
                    .as_object_mut()
                    .and_then(|known| known.remove(ANY_KEY))
                {
                    schema["additionalProperties"] = others;
                }
                schema
            }
        }
    }
}
