def test_a_current_page_that_is_no_address_is_a_bad_request(client, db):
    assert client.get("/", headers={"HX-Request": "true", "HX-Current-URL": "http://["}).status_code == 400
