"""Django's settings and Observatory's own, all from the environment. See docs/settings.md."""

from pathlib import Path

from observatory import database, environment, home
from observatory.gateway import config as gateway_config

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates and static files inside the package; a checkout holds them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

OBSERVATORY_HOME = home.data_folder()
OBSERVATORY_IGNORE = [
    glob.strip() for glob in environment.text("OBSERVATORY_IGNORE").split(",") if glob.strip()
]
OBSERVATORY_WEBHOOK_URL = environment.url("OBSERVATORY_WEBHOOK_URL")
OBSERVATORY_PUBLIC_URL = environment.url("OBSERVATORY_PUBLIC_URL").rstrip("/")
OBSERVATORY_REDIS_URL = environment.url("OBSERVATORY_REDIS_URL", ("redis", "rediss"))
if OBSERVATORY_REDIS_URL:
    database.require_team_extra("OBSERVATORY_REDIS_URL", "redis")
OBSERVATORY_RETENTION_DAYS = environment.integer("OBSERVATORY_RETENTION_DAYS", 365)
OBSERVATORY_RETENTION_MB = environment.integer("OBSERVATORY_RETENTION_MB", 20_000)
OBSERVATORY_GATEWAY = gateway_config.read()
OBSERVATORY_SIMULATED = False  # `observatory demo` turns it on

DEBUG = False
SECRET_KEY = home.secret_key(OBSERVATORY_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ROOT_URLCONF = "observatory.urls"
ASGI_APPLICATION = "observatory.asgi.application"
APPEND_SLASH = False
USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = ["django.contrib.staticfiles", "django_htmx", "feed"]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "feed.views.outage.DatabaseOutage",
]

DATABASES = {"default": database.configure(OBSERVATORY_HOME)}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name} {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "feed": {"level": "INFO"},
        "observatory": {"level": "INFO"},
        "django.request": {"level": "ERROR"},
    },
}
