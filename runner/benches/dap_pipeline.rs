//! Measures how the time to answer a pipeline of DAP requests grows with its length.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use debugspec_runner::{Target, dap};

const LENGTHS: [usize; 3] = [2_000, 20_000, 200_000];
const ROUNDS: usize = 5;

fn main() {
    let target = Target::builder().spawn().expect("an engine");
    let server = dap::Server::bind(([127, 0, 0, 1], 0), &target).expect("a free port");
    let rounds: Vec<_> = (0..ROUNDS).map(|_| LENGTHS.map(|length| last_answer(server.address(), length))).collect();
    let micros_each = |index: usize| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[index]).collect();
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1e6 / LENGTHS[index] as f64
    };
    println!("{:>10}{:>16}{:>8}", "requests", "µs for each", "ratio");
    for (index, length) in LENGTHS.into_iter().enumerate() {
        println!("{length:>10}{:>16.2}{:>8.2}", micros_each(index), micros_each(index) / micros_each(0));
    }
}

/// From the first byte that is sent to the response to the last of so many `threads`.
fn last_answer(address: SocketAddr, length: usize) -> Duration {
    let commands = ["initialize", "attach"].into_iter().chain(std::iter::repeat_n("threads", length));
    let frame = |(seq, command)| {
        let body = format!(r#"{{"seq":{seq},"type":"request","command":"{command}","arguments":{{}}}}"#);
        format!("Content-Length: {}\r\n\r\n{body}", body.len())
    };
    let requests: String = (1..).zip(commands).map(frame).collect();
    let socket = TcpStream::connect(address).expect("a listening server");
    socket.set_read_timeout(Some(Duration::from_secs(60))).expect("a socket");
    let began = Instant::now();
    std::thread::scope(|scope| {
        scope.spawn(|| (&socket).write_all(requests.as_bytes()).expect("an open socket"));
        let mut reader = BufReader::new(&socket);
        let messages = std::iter::repeat_with(|| read_message(&mut reader));
        messages.filter(|message| message.contains(r#""threads":["#)).nth(length - 1);
    });
    began.elapsed()
}

fn read_message(reader: &mut impl BufRead) -> String {
    let header: Vec<_> = reader.lines().take(2).map(|line| line.expect("an answer in time")).collect();
    let length = header[0].trim_start_matches("Content-Length: ").parse().expect("a length");
    std::io::read_to_string(reader.take(length)).expect("a body")
}
