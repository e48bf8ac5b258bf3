//! Properties of the frame codec, some against tungstenite as an independent reader and writer.

use std::io::Cursor;

use bytes::BytesMut;
use debugspec_harness::wire::ws::{Assembler, Frame, Incoming, MAX_MESSAGE_BYTES, Opcode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocket};

/// Lengths gather at the two boundaries.
fn payload() -> impl Strategy<Value = Vec<u8>> {
    let length = prop_oneof![4 => 0..40usize, 4 => 123..130usize, 1 => 65_533..65_540usize];
    (length, vec(any::<u8>(), 1..8)).prop_map(|(length, pattern)| pattern.into_iter().cycle().take(length).collect())
}

/// Any header at all, with any length form that can hold the payload.
fn frame() -> impl Strategy<Value = Frame> {
    let header = (any::<bool>(), 0..8u8, 0..16u8, any::<Option<[u8; 4]>>(), prop_oneof![Just(0), Just(2), Just(8)]);
    (header, payload()).prop_map(|((fin, reserved, opcode, mask, at_least), payload)| {
        let shortest = Frame::new(Opcode(opcode), payload);
        Frame { fin, reserved, mask, length_bytes: shortest.length_bytes.max(at_least), ..shortest }
    })
}

pub fn pieces<'a>(bytes: &'a [u8], cuts: &[Index]) -> Vec<&'a [u8]> {
    let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len() + 1)).chain([0, bytes.len()]).collect();
    ends.sort_unstable();
    ends.windows(2).map(|ends| &bytes[ends[0]..ends[1]]).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn frames_survive_any_cutting_of_the_stream(frames in vec(frame(), 1..4), cuts in vec(any::<Index>(), 0..6)) {
        let stream: Vec<u8> = frames.iter().flat_map(Frame::encode).collect();
        let (mut buffer, mut decoded) = (BytesMut::new(), Vec::new());
        for piece in pieces(&stream, &cuts) {
            buffer.extend_from_slice(piece);
            decoded.extend(std::iter::from_fn(|| Frame::decode(&mut buffer).unwrap()));
        }
        prop_assert_eq!(decoded, frames);
        prop_assert!(buffer.is_empty());
    }

    #[test]
    fn part_of_a_frame_is_left_alone(frame in frame()) {
        let bytes = frame.encode();
        for length in (0..frame.header_bytes()).chain([bytes.len() - 1]) {
            let mut buffer = BytesMut::from(&bytes[..length]);
            prop_assert_eq!(Frame::decode(&mut buffer), Ok(None));
            prop_assert_eq!(&buffer[..], &bytes[..length]);
        }
    }

    #[test]
    fn any_bytes_that_decode_encode_back(bytes in vec(any::<u8>(), 0..200)) {
        let (mut buffer, mut assembler, mut encoded) = (BytesMut::from(&bytes[..]), Assembler::default(), Vec::new());
        while let Ok(Some(frame)) = Frame::decode(&mut buffer) {
            encoded.extend(frame.encode());
            let _ = assembler.push(frame);
        }
        prop_assert_eq!([&encoded[..], &buffer[..]].concat(), bytes);
    }

    #[test]
    fn a_length_past_the_limit_is_refused_from_the_header(length in MAX_MESSAGE_BYTES as u64 + 1..) {
        let mut buffer = BytesMut::from(&[&[0x81, 127][..], &length.to_be_bytes()].concat()[..]);
        prop_assert_eq!(Frame::decode(&mut buffer), Err(length));
    }

    #[test]
    fn tungstenite_reads_what_we_write(payload in payload(), key: [u8; 4]) {
        let bytes = Frame { mask: Some(key), ..Frame::new(Opcode::BINARY, payload.clone()) }.encode();
        let mut server = WebSocket::from_raw_socket(Cursor::new(bytes), Role::Server, None);
        prop_assert_eq!(server.read()?, Message::binary(payload));
    }

    #[test]
    fn we_read_what_tungstenite_writes(payload in payload()) {
        let mut server = WebSocket::from_raw_socket(Cursor::new(Vec::new()), Role::Server, None);
        server.send(Message::binary(payload.clone()))?;
        let frame = Frame::decode(&mut BytesMut::from(&server.get_ref().get_ref()[..])).unwrap().unwrap();
        prop_assert_eq!(frame.blemish(), None);
        prop_assert_eq!(Assembler::default().push(frame), Ok(Some(Incoming::Binary(payload))));
    }

    #[test]
    fn text_survives_any_fragments_with_pings_between(text: String, cuts in vec(any::<Index>(), 0..6)) {
        let (mut assembler, mut messages) = (Assembler::default(), Vec::new());
        for fragment in Frame::fragments(pieces(text.as_bytes(), &cuts)) {
            prop_assert_eq!(assembler.push(Frame::ping("hi")), Ok(Some(Incoming::Ping("hi".into()))));
            messages.extend(assembler.push(fragment).unwrap());
        }
        prop_assert_eq!(messages, [Incoming::Text(text)]);
    }
}
