use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use sim_test_support::commands::SIM;

use crate::session::Client::Gdb;
use crate::session::{Guest, Isa};

const SCRIPT: [(&str, &str); 4] = [
    ("break add", ""),
    ("continue", "add (n=1)"),
    ("delete", ""),
    ("continue", "exited with code 0125"),
];

#[test]
fn gdb_connects_by_a_socket_and_by_the_standard_streams() {
    let guest = Guest::freestanding(Isa::Aarch64);
    assert_eq!(guest.serve(&["--gdb", "./socket"]).debug(Gdb, &SCRIPT).status, 85);
    assert!(!guest.file("socket").exists());

    let connect = format!("target remote | '{}' run guest --gdb -", SIM.display());
    guest.start_client(Gdb, &connect, &SCRIPT).wait().unwrap();
    assert!(guest.answers(Gdb, &SCRIPT).concat().contains("total 00000181"));
}

#[test]
fn a_port_in_use_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let outcome = Guest::freestanding(Isa::Aarch64).run(&["--gdb", &port]);
    assert_eq!(outcome.status, 125);
    assert!(outcome.errors.contains(&format!("cannot listen on port {port}")), "{outcome:?}");
}

#[test]
fn a_client_that_vanishes_or_sends_garbage_is_reported() {
    let guest = Guest::freestanding(Isa::Aarch64);
    let cases: [(&[u8], &str); 4] = [
        (b"", "has gone"),
        (b"$m0,", "has gone"),
        (b"$QStartNoAckMode#b0+$?#00", "broke GDB's remote protocol"),
        (b"\xff\x00 nonsense", "broke GDB's remote protocol"),
    ];
    for (bytes, complaint) in cases {
        let server = guest.serve(&["--gdb", "0"]);
        let mut client =
            TcpStream::connect(server.commands[0].rsplit(' ').next().unwrap()).unwrap();
        client.write_all(bytes).unwrap();
        client.shutdown(std::net::Shutdown::Write).ok();
        client.read_to_end(&mut Vec::new()).ok();
        let outcome = server.wait(|| {});
        assert!(outcome.errors.contains(complaint), "{outcome:?}");
        assert_eq!((outcome.status, &outcome.stats["instructions"]), (130, &0.into()));
    }
}
