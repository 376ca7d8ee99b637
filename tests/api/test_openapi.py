import subprocess
import sys

import httpx

from rest import ok, open_session


def test_the_examples_work_in_the_order_given(start_server):
    with httpx.Client(base_url=start_server().url) as http:
        document = ok(http.get("/openapi.json"))
        names = {"session_id": open_session(http).rpartition("/")[2], "study": "ckpt-1200"}
        tried = 0
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                content = operation.get("requestBody", {}).get("content", {})
                if "application/json" in content:
                    name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                    [body] = document["components"]["schemas"][name]["examples"]
                    ok(http.request(method, path.format(**names), json=body))
                    tried += 1
        assert tried >= 8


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
