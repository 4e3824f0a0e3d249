import base64
import random

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feed.domain.events import Event, Kind, Tokens, to_record
from feed.domain.redaction import LARGEST_INPUT, LONGEST_BODY, LONGEST_ID, redact, scrub
from tests.events import end, event, prompt, start

# Made up, and joined to their prefixes only at run time so that no scanner takes them for real.
RANDOM = "q7Zp2LmX9vKd4RtY8wBn3HcF6jSa1GeU5oIx"
API_KEY = "sk-ant-api03-" + RANDOM
KEY_LINES = base64.encodebytes(random.Random(1).randbytes(1200)).decode().splitlines()
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def stored(recorded):
    return orjson.dumps(to_record(scrub(recorded))).decode()


@pytest.mark.parametrize(
    "secret",
    [
        *(
            prefix + RANDOM
            for prefix in ["sk-", "sk-proj-", "sk-or-v1-", "sk_live_", "ghp_", "github_pat_", "glpat-"]
        ),
        *(
            prefix + RANDOM
            for prefix in ["xoxb-12-", "AIza", "hf_", "npm_", "pypi-AgE", "ya29.", "xai-", "whsec_"]
        ),
        "AKIA" + RANDOM[:16].upper(),
        f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    ],
)
@pytest.mark.parametrize("context", ["{}", "use {} now", '"{}"', "one\\n{}", "a%3D{}", "密钥{}。"])
def test_a_key_is_known_by_its_shape(secret, context):
    assert redact(context.format(secret)) == context.format("[redacted]")


@pytest.mark.parametrize(
    ("context", "secret"),
    [
        ("curl -H 'Authorization: Bearer {}' https://example.com", "abcdefgh"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz=="),
        ('{{"Authorization": "token {}"}}', RANDOM),
        ("send bearer {} with it", RANDOM),
        ("Cookie: {}", "sid=abc123def456; theme=dark"),
        ("psql postgres://app:{}@db.example.com/shop", "hunter"),
        ("postgres://app:{}@db/shop", "p@ss/w0rd"),
        ("postgres://app:{}@db/shop", "password1"),
        ("postgres://app:{}@db/shop", "password"),
        ("redis://:{}@cache:6379", "x7y"),
        ("https://{}@git.example.com/shop.git", "0123456789abcdef" * 3),
        ("https://example.com/?api_key={}&page=2", RANDOM),
        ("https://example.com/maps?key={}&page=2", RANDOM),
        ("https://example.com/file?X-Amz-Signature={}", "0123456789abcdef" * 4),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{RANDOM}"),
        ("curl -u admin:{} https://example.com", "hunter"),
        ("mysql -u root -p{} shop", "hunter"),
        ("docker login -u ci -p {} registry.example", "hunter"),
        ("sshpass -p '{}' ssh shop", "hunter"),
        ("<server><password>{}</password></server>", "hunter"),
        ("export DB_PASSWORD={}\nmake", "hunter"),
        ("DB_PASSWORD={}\nmake", "a(b)c;d&e,9"),
        ("PGPASSWORD='{}' psql", "two words"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+" + RANDOM),
        ("aws_secret_access_key = {}", RANDOM),
        ("API_KEY=[x] TOKEN={}", "3f2b8c1e-9d4a-4f6b-8a7c-1e2d3c4b5a69"),
        ("STRIPE_KEY={}", RANDOM),
        ("login --password {} --yes", "hunter"),
        ("login --token={}", RANDOM),
        ("  password: {}\n", "hunter2"),
        ("  POSTGRES_PASSWORD: {}\n", "hunter"),
        ("my password is {} so log in", "hunter2"),
        ("my API key is {} so use it", RANDOM),
        ("Server=db;Password={};", "hunter"),
        ('{{"clientSecret": "{}"}}', RANDOM),
        ('{{\\"password\\": \\"{}\\"}}', "hunter"),
        ('api_key: str = "{}"', RANDOM),
        ('os.environ["API_KEY"] = "{}"', RANDOM),
        ('SECRET_KEY = "{}"', "django-insecure-a$b(c)#9=x"),
        ("//registry.example.com/:_authToken={}", RANDOM),
        ("X-Api-Key: {}", RANDOM),
        ("DB_PASSWORD_PROD={}", "hunter"),
        ("DB_PASSWORD_EU_WEST={}", "Summer2024!"),
        ("DB_PASS={}", "hunter"),
        ("smtp://ops@corp.example:{}@mail.example:587", "hunter"),
        ("  password: {}\n", "Tr0ub&4dor"),
        ("  password: {}  # rotate it\n", "x(9;Tr,ub"),
        ("db.password={}\n", "a&b;c9(d"),
        ('passphrase = "{}"', "correct horse battery staple"),
        ('passphrase = "{}"', "Correct horse battery staple"),
        ("- name: DB_PASSWORD\n  value: {}\n", "hunter"),
        ("CREATE USER app WITH PASSWORD '{}';", "hunter"),
        ("alter role app password '{}';", "hunter"),
        ("CREATE USER 'app'@'%' IDENTIFIED BY '{}';", "hunter"),
        ("ENV DB_PASSWORD {}", "hunter"),
        ("machine api.example login ops password {}", "hunter"),
        ("define('DB_PASSWORD', '{}');", "hunter"),
        ("${{DB_PASSWORD:-{}}}", "hunter"),
        ('auth: {{ user: "ops", pass: "{}" }}', "hunter2"),
        ("/usr/bin/mysql -P3306 -p{}", "hunter"),
        ('requests.get(url, auth=("ops", "{}"))', "hunter"),
        ("basic_auth = (\n    user,\n    '{}',\n)", "hunter"),
        ('request.SetBasicAuth(\\"ops\\", \\"{}\\")', "hunter"),
        ('smtp.login("ops@corp.example", "{}")', "hunter"),
        ('new NetworkCredential("ops", "{}")', "hunter"),
        ("pika.PlainCredentials('ops', '{}')", "hunter"),
        ('new UsernamePasswordCredentials(user, "{}")', "hunter"),
    ],
)
def test_a_secret_is_known_by_where_it_stands(context, secret):
    assert redact(context.format(secret)) == context.format("[redacted]")


@pytest.mark.parametrize(
    "context",
    [
        *(
            f"{name}=§"
            for name in ["API_KEY_2", "APIKEY2", "DBPASS", "SMTP_PW", "PASS", "GITHUB_TOKEN_DEPLOY"]
        ),
        *(f'"{name}": "§"' for name in ["pass", "pwd", "dbPasswordProd", "SecretString", "stripe_key"]),
        "spring.datasource.password.reader=§",
        "    12→  - name: DB_PASSWORD\n    13→    value: §\n",
        '+  - name: "API_TOKEN"\r\n+    value: "§"\r\n',
        '[{"name": "API_TOKEN", "value": "§"}]',
        '{\\"name\\":\\"API_TOKEN\\",\\n  \\"value\\":\\"§\\"}',
        '{\n  "Name": "/shop/db_password",\n  "Type": "SecureString",\n  "Value": "§"\n}',
        "- value: §\n  name: DB_PASSWORD\n",
        '{ "value": "§", "name": "API_TOKEN" }',
        "| password | § |",
        "Password\t§",
        "ParameterKey=DBPassword,ParameterValue=§",
        '<add key="ApiKey" value="§" />',
        "<name>db.password</name>\n<value>§</value>",
        "<apiKey>§</apiKey>",
        'variable "db_password" {\n  type    = string\n  default = "§"\n}',
        "gh secret set API_TOKEN --body §",
        '  ~ password = "[redacted]" -> "§"',
        '  + password                              = "§"',
        "password: |\n  §\n",
        "API_TOKEN ?= §",
        "**Password:** `§`",
        "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';",
        "CREATE USER app IDENTIFIED BY §;",
        "CREATE LOGIN app WITH PASSWORD = N'§';",
        "SET PASSWORD = PASSWORD('§');",
        "machine api.example\n  login ops\n  password §\n",
        "requirepass §",
        *("password: (§)", 'API_KEYS = ["§"]', 'password = (\n    "§"\n)', "password:\n  §\n"),
        *('api_key = b"§"', 'password = """§"""', 'password = String::from("§")', "password: !!str §"),
        *('api_key = f"§"', 'var password = @"§";', "password=$'§'"),
        *('const API_KEY: &str = "§";', 'var password string = "§"', 'val password: String? = "§"'),
        *('password: Optional[str] = "§"', 'token: str | None = "§"'),
        "aws configure set aws_secret_access_key §",
        "keytool -list -storepass §",
        "redis-cli -h cache -a § ping",
        '#define API_KEY "§"',
        'environ.get("DB_PASSWORD", "§")',
        'config("API_TOKEN", default="§")',
        'os.getenv("API_TOKEN") or "§"',
        "process.env.API_TOKEN ?? '§'",
        'source.setPassword("§");',
    ],
)
def test_a_generated_value_goes_however_it_is_joined_to_a_telling_name(context):
    assert redact(context.replace("§", RANDOM[:12])) == context.replace("§", "[redacted]")


def test_the_rest_of_a_password_that_was_stored_half_redacted_goes():
    assert redact("password: [redacted]&4dor") == "password: [redacted]"


@pytest.mark.parametrize(
    "harmless",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "session 4f247c53-d230-4495-af13-71f2bc1615a3",
        "toolu_01AbCdEfGhIjKlMnOpQrStUv",
        "token = get_token()",
        'STORAGE_KEY = "shop::cart::last-selection"',
        "token = tokens[position2]",
        "password = self.form.password1",
        "connect(user=user, password=password, token=access_token2)",
        "def log_in(password: str, api_key: str | None = None):",
        'password = input("Password: ") + input("Again: ")',
        'if token == "identifier1":',
        'token = "identifier"',
        'api_key = os.environ["OPENAI_API_KEY"]',
        "API_KEY=$OPENAI_API_KEY PASSWORD=${DB_PASSWORD} TOKEN=$(cat file)",
        'headers = {"Authorization": f"Bearer {token}"}',
        "max_tokens=1000000 next_page_token=abc123def456",
        'cache_key = "9fceb02d0ae598e95dc970b74767f19372d61af8"',
        "PWD=/code/shop OLDPWD=/code",
        "the bearer token is missing",
        "send `Authorization: Bearer obs_...`, or set API_KEY=sk-proj-...",
        "the password is incorrect",
        "--- PASS: TestCart2 (0.00s)",
        "  --password TEXT  The password to use",
        "task-runner-configuration-for-python3 sk-learn-is-not-a-package-name",
        "http://localhost:3000/@vite/client ssh://git@example.com:22/shop",
        "postgres://app:${PASSWORD}@db/shop",
        "mysql -u root -p shop && mkdir -pv out",
        "find /var/lib/mysql -print; find . -name mysql -prune",
        "docker run --name mysql -p3306:3306 mysql:8",
        '"next-auth": "^4.24.5", "jsonwebtoken": "9.0.2", "generate-password": ">=1.7 <2"',
        '"next-auth": "5.0.0-beta.25", "@shop/auth": "workspace:^1.0.0", "secure-password": "latest"',
        'tiktoken = "0.5.12"',
        "token: OAuth2Token",
        "token: Token2022",
        "password: (required), password: [confirmed], token: (sha256sum)",
        "auth: oauth2, token: Uint256",
        "- name: REGION\n  value: eu-west-1\n- name: DB_PASSWORD\n",
        "def sign(secret: Ed25519PrivateKey, password: Uint8Array, token: base64Token):",
        "password: z.string().min(8)",
        "secret: Option<Vec<u8>>",
        '"forgot_password": "Forgot your password?", "password": "Mot de passe"',
        '"password": "Must be at least 8 characters.", "new_password": "enter a new password"',
        "max_token=128000 input_token=1048576 TOKEN_LIMIT=200000",
        "SHOULD_PASS=yes FIRST_PASS=lexer BYPASS=cache1",
        "PASSWORD_MIN_LENGTH=12 PASSWORD_HASHER=argon2 PASSWORD_FILE=db_password.txt",
        'TOKEN_URL=https://example.com/oauth2/token token_expires_at="2026-03-02T09:00:00Z"',
        'fields = ("password", "email"); errors.add("password", "is too short")',
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db1-secrets\n      key: password",
        "- name: TOKEN_TTL\n  value: 3600000",
        "ENV DB_PASSWORD $DB_PASSWORD",
        "ssh://git@example.com:22/shop@v2",
        "users are identified by email;",
        "requests.get(url, auth=(user, password))",
        'auth=("ops", "$PASSWORD")',
        'password = f"{prefix}9x8y7z6w"',
        "PASS src/cart2.test.ts",
        "[feature/auth 8bfa3412] Pass `initialSelectedPath` on",
        f'if text.startswith("{BEGIN}"):',
    ],
)
def test_hashes_ids_and_ordinary_code_stay(harmless):
    assert redact(harmless) == harmless


@pytest.mark.parametrize(
    "lines",
    [[BEGIN, *KEY_LINES, END], [BEGIN, *KEY_LINES], [*KEY_LINES, END]],
    ids=["whole", "without its end", "without its beginning"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\n    12\t"])
def test_a_private_key_goes(lines, line_end):
    result = redact(f"before it {line_end.join(lines)}\nand after")
    assert not any(line in result for line in KEY_LINES)
    assert result.startswith("before it")
    assert result.endswith("\nand after")


@pytest.mark.parametrize("field", [name for name, kind in Event.__annotations__.items() if kind is str])
def test_no_field_keeps_a_secret(field):
    assert RANDOM not in stored(event(Kind.NOTICE)._replace(**{field: f"x {API_KEY}"}))


def test_input_loses_secrets_in_keys_in_values_and_by_name():
    given_input = {
        "env": {"DB_PASSWORD": "hunter", "PORT": "5432", API_KEY: 1},
        "headers": [{"Authorization": "Basic dXNlcjpwYXNzd29yZA=="}, {"name": "X-Api-Key", "value": RANDOM}],
        "parameter": {"Name": "DB_PASSWORD_PROD", "Value": "hunter"},
        "labels": {"password": "Forgot your password?"},
        "args": ["--key", API_KEY, "--password", "hunter"],
        "password": 123456,
        "max_tokens": 100000,
        "token": "USD",
    }
    recorded = start(0, "c1", input=given_input)
    assert not any(secret in stored(recorded) for secret in ("hunter", RANDOM, "dXNlcj", "123456"))
    kept = scrub(recorded).input
    assert (kept["env"]["PORT"], kept["max_tokens"], kept["token"]) == ("5432", 100000, "USD")
    assert kept["labels"] == given_input["labels"]
    assert given_input["env"]["DB_PASSWORD"] == "hunter"


def test_a_secret_split_by_colour_codes_goes():
    assert scrub(prompt(0, f"sk-\x1b[31mant-\x1b[0m\x00{RANDOM}")).text == "[redacted]"


@pytest.mark.parametrize("shift", range(0, 120, 12))
def test_a_secret_across_the_cut_off_point_goes(shift):
    edge = ". " * ((LONGEST_BODY // 2 - shift) // 2)
    output = scrub(end(0, "c1", output=f"{edge}{API_KEY}{' .' * 20_000} {API_KEY}{edge}")).output
    assert not any(RANDOM[place : place + 4] in output for place in range(len(RANDOM) - 3))


def test_a_long_body_keeps_its_ends_and_says_that_it_was_cut():
    output = scrub(end(0, "c1", output="first\n" + "a line\n" * 450_000 + "last")).output
    assert len(output) <= LONGEST_BODY
    assert output.startswith("first\n")
    assert output.endswith("\nlast")
    assert "lines cut …]" in output


def test_an_image_is_left_out_and_said_to_be():
    image = base64.b64encode(random.Random(1).randbytes(3_000_000)).decode()
    kept = scrub(start(0, "c1", input={"url": f"data:image/png;base64,{image} after"})).input
    assert kept == {"url": "data:image/png;base64,[… 4,000,000 characters of base64 cut …] after"}


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value, {}]
    return value


@pytest.mark.parametrize(
    "bulk",
    [
        lambda: ["word " * 6_000] * 100,
        lambda: list(range(100_000)),
        lambda: {f"key {number}": "v" for number in range(5_000)},
        lambda: [[[["word " * 200] * 60] * 60] * 60],
        lambda: nested(5_000),
    ],
)
def test_a_whole_input_is_bounded_and_keeps_its_telling_fields(bulk):
    scrubbed = scrub(start(0, "c1", input={"bulk": bulk(), "file_path": "a.py"}))
    encoded = orjson.dumps(scrubbed.input).decode()
    assert len(encoded) <= LARGEST_INPUT
    assert "cut …]" in encoded
    assert scrubbed.input["file_path"] == "a.py"
    assert scrub(scrubbed) == scrubbed


def test_ids_that_differ_still_do_once_cut_or_cleaned():
    ids = {scrub(start(0, each)).id for each in ("x" * 999 + "a", "x" * 999 + "b", "a", "a\x00")}
    assert len(ids) == 4
    assert max(map(len, ids)) <= LONGEST_ID


def test_values_that_json_or_a_database_cannot_hold_are_replaced():
    odd = {"nan": float("nan"), "big": 2**70, "vast": 10**5000, 7: b"\xff", "pair": (1, 2.5)}
    scrubbed = scrub(end(0, "c1", input=odd, duration_ms=10**30, tokens=Tokens(-1, 10**30, 3)))
    assert orjson.loads(orjson.dumps(scrubbed.input)) == {
        "nan": "nan",
        "big": str(2**70),
        "vast": "[… too large to show …]",
        "7": "\ufffd",
        "pair": [1, 2.5],
    }
    assert (scrubbed.duration_ms, scrubbed.tokens) == (None, Tokens(0, 0, 3))


PIECES = [*"=:@\"' \n\\\x00\ud800", API_KEY, RANDOM, BEGIN, END, "password", "TOKEN", "://", "Bearer ", "a1"]
TEXTS = st.lists(st.sampled_from([*PIECES, "[redacted]", "cookie: ", "y" * 190]), max_size=14).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=150)
@given(TEXTS, VALUES)
def test_scrubbing_twice_changes_nothing(words, value):
    scrubbed = scrub(end(0, words, output=words, title=words, cwd=words, input=value))
    assert scrub(scrubbed) == scrubbed
    assert API_KEY not in stored(scrubbed)
