import ssl

import pytest

from pilotage.kube.tls import tls_context


def test_a_new_connection_cannot_replace_the_protocols_that_other_threads_are_reading():
    context = tls_context("")
    context.set_alpn_protocols(["another"])

    sent = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname="cluster.test").do_handshake()
    hello = sent.read()
    assert b"http/1.1" in hello
    assert b"another" not in hello
