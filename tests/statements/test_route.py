import pytest

from tests.statements.stories import after, found, today

NOTE = "`POST /api/job/{id}/cancel` stops a job."
PREFIX = {"main.py": 'mount("/api/job")'}
FLASK = '@jobs.route("/job/<int:job_id>/cancel", methods=["POST"])\ndef stop(job_id): pass\n'


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", FLASK),
        ("a.py", '@router.post(\n    "/{job_id}/cancel",\n)\ndef stop(job_id): pass'),
        ("urls.py", 'urlpatterns = [\n    path("job/<int:pk>/cancel/", stop),\n]'),
        ("a.ts", "app.post('/api/job/:id/cancel', stop)"),
        ("a.js", "app.route({ method: 'POST', url: '/job/:id/cancel', handler })"),
        ("a.go", 'package a\nfunc f() {\n\tmux.HandleFunc("POST /job/{id}/cancel", stop)\n}'),
        ("a.go", 'package a\nfunc f() {\n\tr.POST("/job/:id/cancel", stop)\n}'),
        ("a.rs", 'fn f() { Router::new().route("/job/{id}/cancel", post(stop)) }'),
        ("a.rs", '#[post("/job/{id}/cancel")]\nfn stop() {}'),
        ("config/routes.rb", "resources :job do\n  post :cancel, on: :member\nend"),
        ("A.java", 'class A {\n  @PostMapping("/{id}/cancel")\n  void stop() {}\n}'),
    ],
)
def test_a_route_that_is_no_longer_declared_is_disproved(repo, path, code):
    assert after(repo, NOTE, {path: code, **PREFIX}, "cancel", "halt") == [
        "disproved name: the route `POST /api/job/{id}/cancel` is no longer declared"
    ]


def test_a_route_that_changed_its_method_is_disproved(repo):
    assert after(repo, NOTE, {"a.py": FLASK, **PREFIX}, "POST", "PUT") == [
        "disproved name: `/api/job/{id}/cancel` takes PUT, and no longer POST"
    ]


def test_a_route_goes_with_the_file_that_is_it(repo):
    path = "app/api/job/[id]/cancel/route.ts"
    assert today(repo, NOTE, {path: "export function POST() {}", **PREFIX}) == []
    repo.git("rm", path)
    assert found(repo)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("job_id>", "key>"),
        ('"/job/', '"/'),
        ("/cancel", "/<action>"),
        ('@jobs.route("/job/<int:job_id>/cancel"', 'STOP = "/job/<id>/cancel"\n@jobs.route(STOP'),
    ],
)
def test_a_route_that_is_only_written_another_way_holds(repo, old, new):
    assert after(repo, NOTE, {"a.py": FLASK, **PREFIX}, old, new) == []


def test_a_request_to_another_service_declares_nothing(repo):
    code = {"a.ts": "await api.post('/api/job/:id/cancel', body)"}
    assert after(repo, NOTE, code, "cancel", "halt") == []
