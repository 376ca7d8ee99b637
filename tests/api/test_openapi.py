import subprocess
import sys

import httpx

from rest import ok


def example_requests(document):
    """As /docs shows them: by tag, and then in the document's order."""
    for tag in document["tags"]:
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                if operation["tags"] == [tag["name"]]:
                    yield example_request(document, path, method, operation)


def example_request(document, path, method, operation):
    given, body = {"path": {}, "query": {}}, None
    for parameter in operation.get("parameters", ()):
        if parameter.get("required"):
            given[parameter["in"]][parameter["name"]] = parameter["example"]
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        [body] = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["examples"]
    url = path.format(**given["path"])
    return {"method": method, "url": url, "params": given["query"], "json": body}


def test_every_example_works_as_it_stands_in_the_order_shown(start_server):
    with httpx.Client(base_url=start_server().url) as http:
        document = ok(http.get("/openapi.json"))
        requests = list(example_requests(document))
        assert len(requests) == sum(map(len, document["paths"].values()))
        for request in requests:
            reply = http.request(**request)
            assert reply.is_success, (request, reply.text)


def test_schemathesis_finds_no_500_and_no_reply_that_breaks_the_schema(start_server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{start_server().url}/openapi.json",
    ]
    command += [
        "--checks",
        f"{checks},response_schema_conformance",
        "--phases",
        "examples,coverage,fuzzing",
    ]
    command += ["--max-examples", "12", "--seed", "1", "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
