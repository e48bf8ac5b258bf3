//! The base protocol: header lines, an empty line, and as many bytes as `Content-Length` says.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::listener::{MAX_HEADER, MAX_MESSAGE};

/// The next message, or `None` at the end of the input. After an error, nothing says where another would begin.
pub async fn read(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let (mut header, mut line, mut length) = ((&mut *input).take(MAX_HEADER as u64), Vec::new(), None);
    loop {
        line.clear();
        header.read_until(b'\n', &mut line).await?;
        match line.strip_suffix(b"\n").map(<[u8]>::trim_ascii_end) {
            None if header.limit() == 0 => return Err(invalid("a header is longer than 64 KiB")),
            None => return Ok(None),
            Some([]) => break,
            Some(line) => length = content_length(line, length).map_err(invalid)?,
        }
    }
    let length = length.ok_or_else(|| invalid("a header has no Content-Length"))?;
    // It grows as bytes arrive, so a length alone takes no memory.
    let mut body = Vec::with_capacity(length.min(MAX_HEADER));
    input.take(length as u64).read_to_end(&mut body).await?;
    Ok((body.len() == length).then(|| String::from_utf8_lossy(&body).into_owned()))
}

pub fn write(message: &str, output: &mut Vec<u8>) {
    output.extend_from_slice(format!("Content-Length: {}\r\n\r\n", message.len()).as_bytes());
    output.extend_from_slice(message.as_bytes());
}

/// The length as it stands after one more line. An HTTP request line is no field, which keeps web pages out.
fn content_length(line: &[u8], so_far: Option<usize>) -> Result<Option<usize>, &'static str> {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    let field = str::from_utf8(line).ok().and_then(|line| line.split_once(':')).filter(|(name, _)| is_name(name));
    let (name, value) = field.ok_or("a header line is not `Name: value`")?;
    if !name.eq_ignore_ascii_case("Content-Length") {
        return Ok(so_far);
    }
    match value.trim().parse() {
        Ok(length) if so_far.is_some_and(|other| other != length) => Err("a header has two lengths"),
        Ok(length @ ..=MAX_MESSAGE) => Ok(Some(length)),
        _ => Err("Content-Length is not a number of bytes up to 64 MiB"),
    }
}

fn invalid(problem: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("the client does not speak DAP: {problem}"))
}
