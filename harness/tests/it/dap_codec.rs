//! Properties of DAP's framing.

use bytes::BytesMut;
use debugspec_harness::protocols::dap::codec::{MAX_HEADER_BYTES, decode, encode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::frames::pieces;

fn body() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![vec(any::<u8>(), 0..200), Just(b"Content-Length: 3\r\n\r\n".to_vec())]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn messages_survive_any_cutting_of_the_stream(bodies in vec(body(), 1..4), cuts in vec(any::<Index>(), 0..6)) {
        let stream: Vec<u8> = bodies.iter().flat_map(encode).collect();
        let (mut buffer, mut decoded) = (BytesMut::new(), Vec::new());
        for piece in pieces(&stream, &cuts) {
            buffer.extend_from_slice(piece);
            decoded.extend(std::iter::from_fn(|| decode(&mut buffer).unwrap()));
        }
        prop_assert!(decoded.iter().all(|packet| packet.stray.is_empty() && packet.odd_header.is_none()));
        prop_assert_eq!(decoded.into_iter().map(|packet| packet.body.to_vec()).collect::<Vec<_>>(), bodies);
    }

    #[test]
    fn stray_output_is_set_apart(stray in "[a-z ]{1,40}\n?", body in body()) {
        let packet = decode(&mut BytesMut::from(&[stray.as_bytes(), &encode(&body)].concat()[..])).unwrap().unwrap();
        prop_assert_eq!((&packet.stray[..], &packet.body[..]), (stray.as_bytes(), &body[..]));
    }

    #[test]
    fn nothing_is_taken_unless_a_message_is(start in "(Content-Length:)?[ -~\r\n]{0,30}", rest in vec(any::<u8>(), 0..30)) {
        let bytes = [start.as_bytes(), &rest].concat();
        let mut buffer = BytesMut::from(&bytes[..]);
        let is_taken = matches!(decode(&mut buffer), Ok(Some(_)));
        prop_assert_eq!(buffer.len() < bytes.len(), is_taken);
    }
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_has_all_come() {
    let error = |bytes: &[u8]| decode(&mut bytes.into()).unwrap_err();
    assert!(error(b"Content-Length: 1073741824\r\n\r\n").contains("past the limit of 64 MiB"));
    assert!(error(b"Content-Length: -1\r\n\r\n").contains("the Content-Length \"-1\""));
    assert!(error(&vec![b'x'; MAX_HEADER_BYTES]).contains("no whole header block"));
}
