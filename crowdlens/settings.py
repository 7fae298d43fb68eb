"""Settings for both ways to run. docs/deployment.md lists the environment variables."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ

from crowdlens.home import home_folder, stored_secret_key
from crowdlens.zones import zone_named

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# The wheel carries the front end inside the package; a checkout has it alongside.
FRONTEND = PACKAGE / "frontend" if (PACKAGE / "frontend").is_dir() else PACKAGE.parent / "frontend"

CROWDLENS_HOME = home_folder()
DATABASE_URL = env.str("DATABASE_URL", default="")
REDIS_URL = env.str("REDIS_URL", default="")
SECRET_KEY = env.str("CROWDLENS_SECRET_KEY", default="")
if not (DATABASE_URL and SECRET_KEY):
    CROWDLENS_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = SECRET_KEY or stored_secret_key(CROWDLENS_HOME)
DEBUG = env.bool("CROWDLENS_DEBUG", default=False)

# The address at which people reach this installation, for the links that commands print.
CROWDLENS_URL = env.str("CROWDLENS_URL", default="").rstrip("/")
OTHER_HOSTS = env.list("CROWDLENS_ALLOWED_HOSTS", default=[])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *OTHER_HOSTS]
if CROWDLENS_URL:
    if urlsplit(CROWDLENS_URL).scheme not in ("http", "https") or urlsplit(CROWDLENS_URL).path:
        raise SystemExit(f"CROWDLENS_URL must look like https://studies.example.org, not {CROWDLENS_URL}")
    ALLOWED_HOSTS.append(urlsplit(CROWDLENS_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [CROWDLENS_URL]

# A server wants HTTPS unless it is given a plain address. Until it has any, it answers to loopback names
# only, where there is nothing to redirect to.
BEHIND_HTTPS = CROWDLENS_URL.startswith("https:")
if BEHIND_HTTPS or (DATABASE_URL and not CROWDLENS_URL and not OTHER_HOSTS):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$" if BEHIND_HTTPS else ""]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

if DATABASE_URL:
    DATABASES = {"default": env.db_url_config(DATABASE_URL)}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": CROWDLENS_HOME / "db.sqlite3"}}
DATABASES["default"]["CONN_MAX_AGE"] = 600
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "annotation.storage.sqlite3"
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 60,
        # FULL, because an acknowledged answer must outlive a power cut too. With secure_delete, what
        # is deleted is overwritten with zeros.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "crowdlens",
    "analysis",
    "explanations",
    "annotation",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "crowdlens.middleware.drop_dead_connection",
    "crowdlens.middleware.plain_cookies_over_plain_http",
    "django.middleware.security.SecurityMiddleware",
    "crowdlens.shortcut.answer_workers_directly",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "crowdlens.lockout.remember_browser",
    "crowdlens.middleware.refuse_unfit_requests",
    "crowdlens.middleware.name_fields_in_the_admin",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 100_000_000  # bulk records; `refuse_unfit_requests` allows strangers far less
ROOT_URLCONF = "crowdlens.urls"
WSGI_APPLICATION = "crowdlens.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# Served straight from where they lie, so that there is no collecting step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [FRONTEND / "static"]
WHITENOISE_USE_FINDERS = True

USE_TZ = True
TIME_ZONE = zone_named(env.str("CROWDLENS_TIME_ZONE", default="") or "UTC")
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LOCALE_PATHS = [FRONTEND / "locale"]

LOGIN_URL = "/lab/login/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# Failed logins count against the account, never the address: none is stored, and a classroom shares one.
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_CLIENT_IP_CALLABLE = "crowdlens.lockout.no_address"
AXES_USERNAME_CALLABLE = "crowdlens.lockout.counted_as"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "pages/locked_out.html"
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # its advice to count by address

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'self'"],  # the study form frames its preview; this outranks X-Frame-Options
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["annotation.web.http.StorableJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "crowdlens.api.schema.operations.ShapeSchema",
    "EXCEPTION_HANDLER": "annotation.web.http.error_response",
}
SPECTACULAR_SETTINGS = {
    "OAS_VERSION": "3.1.0",
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": [
        "crowdlens.api.schema.operations.add_worker_calls",
        "crowdlens.api.schema.overview.add_overview",
    ],
}

# The function that looks through a running study's answers for trouble. `annotation` cannot import it.
CROWDLENS_MONITOR = "analysis.kinds.live_warnings"

# Each kind of job, and the function that does it. Named, not imported, to keep web processes light.
CROWDLENS_FORM_WORDING = "crowdlens.admin.advice.FormWording"  # for jobs that were started in the admin
CROWDLENS_JOBS = {
    "import-corpus": "annotation.importing.jobs.import_corpus",
    "label-corpus": "annotation.importing.jobs.label_corpus",
    "import-versions": "annotation.importing.jobs.import_versions",
    "import-answers": "annotation.importing.jobs.import_answers",
    "explain": "explanations.jobs.explain",
    "explain-from-study": "explanations.jobs.explain_from_study",
    "import-explanations": "explanations.jobs.import_explanations",
    "launch": "annotation.tasks.study_jobs.launch",
    "add-batch": "annotation.tasks.study_jobs.add_batch",
    "add-system": "annotation.tasks.study_jobs.add_system",
    "review": "annotation.tasks.study_jobs.review",
    "simulate": "annotation.tasks.study_jobs.simulate",
    "model-judge": "annotation.model_judge.running.judge",
    "prolific-draft": "annotation.recruiters.prolific.jobs.draft",
    "prolific-publish": "annotation.recruiters.prolific.jobs.publish",
    "prolific-sync": "annotation.recruiters.prolific.jobs.sync",
    "prolific-resolve": "annotation.recruiters.prolific.jobs.resolve",
    "report": "analysis.jobs.report",
    "overlap": "analysis.reports.overlap.job",
    "side-by-side": "analysis.several.job",
    "plan": "analysis.planning.jobs.plan",
    "export-bundle": "analysis.bundles.jobs.export_bundle",
    "verify-bundle": "analysis.bundles.jobs.verify_bundle",
    "import-bundle": "analysis.bundles.jobs.import_bundle",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "crowdlens.logs.PlainFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}
