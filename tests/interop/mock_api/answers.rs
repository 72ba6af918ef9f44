//! A reply in the form of each API.

use serde_json::{Value, json};

use super::{Api, Reply, Request};

pub struct Answer {
    pub status: u16,
    pub kind: &'static str,
    pub text: String,
}

pub fn not_found() -> Answer {
    let error = json!({ "type": "not_found_error", "message": "model: gone" });
    plain(404, json!({ "type": "error", "error": error }))
}

fn plain(status: u16, body: Value) -> Answer {
    Answer {
        status,
        kind: "application/json",
        text: body.to_string(),
    }
}

fn stream(events: &[Value]) -> Answer {
    let line = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    Answer {
        status: 200,
        kind: "text/event-stream",
        text: events.iter().map(line).collect(),
    }
}

pub(super) fn to(api: Api, request: &Request, number: usize, reply: Reply) -> Answer {
    let id = format!("call_{number}");
    match (api, reply) {
        (_, Reply::NotFound) => not_found(),
        (Api::Messages, Reply::Text(text)) => {
            message(request, number, json!({ "type": "text", "text": text }))
        }
        (Api::Messages, Reply::Tool(name, input)) => {
            let block = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
            message(request, number, block)
        }
        (Api::Responses, Reply::Text(text)) => {
            let content = [json!({ "type": "output_text", "text": text })];
            response(json!({ "type": "message", "role": "assistant", "content": content }))
        }
        (Api::Responses, Reply::Tool("exec", code)) => response(
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": code }),
        ),
        (Api::Responses, Reply::Tool(name, input)) => response(json!({
            "type": "function_call",
            "call_id": id,
            "namespace": "collaboration",
            "name": name,
            "arguments": input.to_string(),
        })),
        (Api::ChatCompletions, Reply::Text(text)) => {
            completion(request, json!({ "content": text }), "stop")
        }
        (Api::ChatCompletions, Reply::Tool(name, input)) => {
            let function = json!({ "name": name, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            completion(request, json!({ "tool_calls": [call] }), "tool_calls")
        }
        (Api::Gemini, Reply::Text(text)) => candidate(json!({ "text": text })),
        (Api::Gemini, Reply::Tool(name, input)) => {
            candidate(json!({ "functionCall": { "name": name, "args": input } }))
        }
    }
}

fn message(request: &Request, number: usize, block: Value) -> Answer {
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let whole = |content: Value, stop: Value| {
        json!({
            "id": format!("msg_{number}"),
            "type": "message",
            "role": "assistant",
            "model": request.model(),
            "content": content,
            "stop_reason": stop,
            "usage": usage,
        })
    };
    let mut opening = block.clone();
    let (stop, delta) = if block["type"] == "text" {
        opening["text"] = json!("");
        (
            "end_turn",
            json!({ "type": "text_delta", "text": block["text"] }),
        )
    } else {
        opening["input"] = json!({});
        let input = block["input"].to_string();
        (
            "tool_use",
            json!({ "type": "input_json_delta", "partial_json": input }),
        )
    };
    if request.body["stream"] != true {
        return plain(200, whole(json!([block]), stop.into()));
    }
    stream(&[
        json!({ "type": "message_start", "message": whole(json!([]), Value::Null) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": opening }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}

fn response(item: Value) -> Answer {
    let usage = json!({ "input_tokens": 1, "output_tokens": 1, "total_tokens": 2 });
    stream(&[
        json!({ "type": "response.created", "response": { "id": "r" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "r", "usage": usage } }),
    ])
}

fn completion(request: &Request, delta: Value, reason: &str) -> Answer {
    let chunk = |choice: Value| json!({ "id": "c", "model": request.model(), "choices": [choice] });
    stream(&[
        chunk(json!({ "index": 0, "delta": delta })),
        chunk(json!({ "index": 0, "delta": {}, "finish_reason": reason })),
    ])
}

fn candidate(part: Value) -> Answer {
    let content = json!({ "role": "model", "parts": [part] });
    stream(&[json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] })])
}
