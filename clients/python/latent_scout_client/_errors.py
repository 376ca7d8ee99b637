"""What the client raises.

ScoutError
├── TransportError           no answer came, after every retry
└── APIError                 the server's refusal, with `status` and `field`
    ├── InvalidRequestError  400, 413, 415, 422
    ├── AuthenticationError  401, 403
    ├── NotFoundError        404
    ├── ConflictError        409
    └── ServerError          408, 429 and 5xx, after every retry
"""

import httpx


class ScoutError(Exception):
    pass


class TransportError(ScoutError):
    pass


class APIError(ScoutError):
    def __init__(self, message: str, status: int = 0, field: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.field = field


class InvalidRequestError(APIError):
    pass


class TooLargeError(InvalidRequestError):
    """Past a limit on one request, which a smaller one may meet."""


class AuthenticationError(APIError):
    pass


class NotFoundError(APIError):
    pass


class ConflictError(APIError):
    pass


class ServerError(APIError):
    pass


_BY_STATUS: dict[int, type[APIError]] = {
    **dict.fromkeys((400, 415, 422), InvalidRequestError),
    413: TooLargeError,
    **dict.fromkeys((401, 403), AuthenticationError),
    404: NotFoundError,
    409: ConflictError,
    **dict.fromkeys((408, 429), ServerError),
}


def error_of(response: httpx.Response) -> APIError:
    status = response.status_code
    kind = _BY_STATUS.get(status, ServerError if status >= 500 else APIError)
    if response.headers.get("content-type") != "application/problem+json":  # a proxy's own page
        return kind(f"{status} {response.reason_phrase} from {response.url}", status)
    problem = response.json()
    if problem.get("type") == "urn:latent-scout:too-large":
        kind = TooLargeError
    return kind(problem["detail"], status, problem.get("field"))
