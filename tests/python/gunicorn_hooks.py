"""gunicorn's configuration. It leaves importing the application to --preload or the workers."""


def post_worker_init(worker):
    import gunicorn_app

    gunicorn_app.start_worker()
