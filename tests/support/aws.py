"""moto's S3 on loopback, and the events that AWS gateways send."""

import base64
import contextlib
import json
import logging
from urllib.parse import urlencode

# Port 9 is closed: a call that no test has pointed at moto fails on this machine.
OFFLINE_AWS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


@contextlib.contextmanager
def moto_server():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    server.url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    try:
        yield server
    finally:
        server.stop()


def s3_client(url):
    import boto3

    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    return boto3.client("s3", endpoint_url=url, region_name="us-east-1", **keys)


def _text(body):
    return body if isinstance(body, str | None) else json.dumps(body)


def http_api_event(method, path, body=None, query=None, headers=None):
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": path,
        "rawQueryString": urlencode(query or {}),
        "headers": {"host": "id.execute-api.example", "content-type": "application/json", **(headers or {})},
        "requestContext": {
            "apiId": "id",
            "requestId": "gateway-request",
            "stage": "$default",
            "http": {"method": method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"},
        },
        "body": _text(body),
        "isBase64Encoded": False,
    }


def function_url_event(method, path, body=None, query=None, headers=None):
    """A Function URL encodes the body of `curl -d`, which it takes for a form."""
    form = {"host": "id.lambda-url.example", "content-type": "application/x-www-form-urlencoded"}
    event = http_api_event(method, path, None, query, form | (headers or {}))
    if body is None:
        del event["body"]
        return event
    return event | {"body": base64.b64encode(_text(body).encode()).decode(), "isBase64Encoded": True}


def rest_api_event(method, path, body=None, query=None, headers=None):
    headers = {"Host": "id.execute-api.example", "Content-Type": "application/json", **(headers or {})}
    return {
        "resource": "/{proxy+}",
        "path": path,
        "httpMethod": method,
        "headers": headers,
        "multiValueHeaders": {name: [value] for name, value in headers.items()},
        "queryStringParameters": query,
        "multiValueQueryStringParameters": query and {name: [value] for name, value in query.items()},
        "pathParameters": {"proxy": path[1:]},
        "requestContext": {"stage": "prod", "path": f"/prod{path}", "identity": {"sourceIp": "127.0.0.1"}},
        "body": _text(body),
        "isBase64Encoded": False,
    }
