//! Stands in for the Messages API on loopback, and records what reaches it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Request {
    pub is_subagent: bool,
    pub body: Value,
}

impl Request {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap()
    }

    pub fn tools(&self) -> Vec<&str> {
        self.body["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|tool| tool["name"].as_str())
            .collect()
    }

    pub fn has_tool_result(&self) -> bool {
        self.body["messages"]
            .to_string()
            .contains("\"tool_result\"")
    }
}

pub enum Reply {
    Text(String),
    Tool(&'static str, Value),
    NotFound,
}

pub struct MockApi {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl MockApi {
    pub fn start(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, reply) = (api.requests.clone(), Arc::new(reply));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, reply) = (requests.clone(), reply.clone());
                std::thread::spawn(move || serve(stream, &requests, &*reply));
            }
        });
        api
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(
    mut stream: TcpStream,
    requests: &Mutex<Vec<Request>>,
    reply: &dyn Fn(&Request) -> Reply,
) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .map(|line| line.to_lowercase())
        .collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body =
        vec![0; header("content-length:").map_or(0, |length| length.trim().parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let is_message = head.first()?.split([' ', '?']).nth(1) == Some("/v1/messages");
    let request = Request {
        is_subagent: header("x-claude-code-agent-id").is_some(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    };
    let number = {
        let mut requests = requests.lock().unwrap();
        requests.extend(is_message.then(|| request.clone()));
        requests.len()
    };
    let (status, kind, text) = match if is_message { reply(&request) } else { Reply::NotFound } {
        Reply::NotFound => (
            404,
            "application/json",
            json!({ "type": "error", "error": { "type": "not_found_error", "message": "model: gone" } }).to_string(),
        ),
        Reply::Text(text) => message(&request, number, json!({ "type": "text", "text": text })),
        Reply::Tool(name, input) => message(
            &request,
            number,
            json!({ "type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": input }),
        ),
    };
    write!(
        stream,
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{text}",
        text.len()
    )
    .ok()
}

fn message(request: &Request, number: usize, block: Value) -> (u16, &'static str, String) {
    let is_text = block["type"] == "text";
    let stop = if is_text { "end_turn" } else { "tool_use" };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let whole = |content: Value, stop: Value| json!({ "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request.model(), "content": content, "stop_reason": stop, "usage": usage });
    if request.body["stream"] != true {
        return (
            200,
            "application/json",
            whole(json!([block]), stop.into()).to_string(),
        );
    }
    let (mut opening, delta) = (
        block.clone(),
        match is_text {
            true => json!({ "type": "text_delta", "text": block["text"] }),
            false => {
                json!({ "type": "input_json_delta", "partial_json": block["input"].to_string() })
            }
        },
    );
    *opening
        .get_mut(if is_text { "text" } else { "input" })
        .unwrap() = if is_text { json!("") } else { json!({}) };
    let events = [
        json!({ "type": "message_start", "message": whole(json!([]), Value::Null) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": opening }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    (
        200,
        "text/event-stream",
        events
            .iter()
            .map(|event| {
                format!(
                    "event: {}\ndata: {event}\n\n",
                    event["type"].as_str().unwrap()
                )
            })
            .collect(),
    )
}
