import pytest

CHROME = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"}


def test_jobs_and_tables_are_searched_and_counted(each_database, leaks, tmp_path):
    bench = each_database
    first = bench.submit(leaks, name="东线 100%").json
    bench.submit(leaks, method="pca-ann", name="East_line")
    bench.http.post(f"/api/v1/jobs/{first['id']}/cancel")
    corrected = bench.http.post(f"/api/v1/datasets/{first['dataset']}/reread", json={"missing": ["-1"]}).json["id"]
    (tmp_path / "unused.csv").write_text("a,b\n1,2\n3,4\n")
    bench.upload(tmp_path / "unused.csv")

    def names(**query):
        found = bench.http.get("/api/v1/jobs", query_string=query).json
        return [job["name"] for job in found["jobs"]], found["total"]

    assert names(search="LEAKS leak_size", limit=1) == (["East_line"], 2)
    assert (
        names(search="%")
        == names(search="东线")
        == names(state="cancelled")
        == names(method="brb")
        == (["东线 100%"], 1)
    )
    assert names(search="t_l\0") == (["East_line"], 1)
    listed = bench.http.get("/api/v1/datasets").json
    assert [(each["name"], each["jobs"]) for each in listed["datasets"]] == [("unused.csv", 0), *[("leaks.csv", 1)] * 2]
    assert (listed["total"], listed["datasets"][-1]["latest_reading"]) == (3, corrected)


def test_a_draft_follows_its_columns_and_goes_with_its_table(each_database, tmp_path):
    bench = each_database
    (tmp_path / "t.csv").write_text("a,b,c\n1,2,3\n4,5,7\n2,9,1\n")
    table = bench.upload(tmp_path / "t.csv").json["id"]
    assert (
        bench.http.post(f"/tables/{table}/draft?method=brb", data={"role.2": "target", "name": "mine"}).status_code
        == 204
    )
    assert "It predicts c." in bench.http.get(f"/tables/{table}/job?method=pca-ann&step=settings").text
    assert 'value="mine"' in bench.http.get(f"/tables/{table}/job?method=brb&step=settings").text
    assert bench.http.delete(f"/api/v1/datasets/{table}").status_code == 204
    with bench.store.engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM drafts").scalar() == 0


def test_a_draft_outlasts_a_wrong_reading_and_a_target_never_becomes_an_indicator(bench, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,risk\n1,2,3\n4,5,7\n2,9,1\n")
    table = bench.upload(tmp_path / "t.csv").json["id"]
    wrong = bench.http.post(f"/api/v1/datasets/{table}/reread", json={"header_rows": [2]}).json["id"]
    bench.http.post(f"/tables/{table}/draft?method=brb", data={"role.2": "target", "direction.0": "lower"})
    bench.http.post(f"/tables/{wrong}/draft?method=brb", data={"name": "mine"})
    assert '"lower" selected' in bench.http.get(f"/tables/{table}/job?method=brb").text
    assert "on 2 indicators" in bench.http.get(f"/tables/{table}/job?method=spa&step=settings").text


def test_side_by_side_names_the_judgement_and_the_correction_that_differ(bench, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n4,5\n2,9\n")
    ids = []
    for judgement, reading in (("3", "{}"), ("5", '{"missing": ["9"]}')):
        params = {"boundaries": "0, 5, 10", "judgements": [["1", judgement], [None, "1"]]}
        request = {"method": "spa", "dataset": bench.upload(tmp_path / "t.csv", reading=reading).json["id"]}
        ids.append(bench.finish(bench.http.post("/api/v1/jobs", json=request | {"params": params}).json["id"]).id)
    page = bench.http.get("/side-by-side", query_string={"job": ids}).text
    assert "Judgements, row 1, column 2</th><td>3</td><td>5</td>" in page
    assert "Missing</th><td>–</td><td>9</td>" in page
    assert "2 个任务" in bench.http.get("/jobs?search=集对分析&language=zh").text


def test_a_form_that_is_sent_twice_makes_one_job(bench, leaks):
    url, form = (
        f"/tables/{bench.upload(leaks).json['id']}/job?method=brb",
        {"go": "run", "once": "1", "role.2": "target"},
    )
    places = [bench.http.post(url, data=each).location for each in (form, form, form | {"seed": "1"})]
    assert places[0] == places[1] != places[2]


@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"params.n_rules": "40", "params.connective": "or"}, "params.n_rules", "At most 30 OR rules"),
        ({"params.bounds.1": "5"}, "params.bounds.1", "Give the lower and the upper end"),
        ({"params.n_grades": "five"}, "params.n_grades", "Give a whole number."),
        ({"seed": "-1"}, "seed", "Give 0 or more."),
    ],
)
def test_the_field_at_fault_is_marked(bench, leaks, typed, field, words):
    form = {"go": "run", "role.2": "target"} | typed
    page = bench.http.post(f"/tables/{bench.upload(leaks).json['id']}/job?method=brb", data=form).text
    (marked,) = [tag for tag in page.split("<") if "aria-invalid" in tag]
    assert f'name="{field}"' in marked
    assert f'role="alert">{words}' in page


@pytest.mark.parametrize("elsewhere", ["//example.invalid", "/\\example.invalid", "https://example.invalid", "/\t/a.b"])
def test_signing_in_leads_only_to_this_service(bench, elsewhere):
    reply = bench.app.test_client().post("/sign-in", data={"token": "secret", "next": elsewhere})
    assert reply.location == "/"


def test_a_browser_gets_pages_and_a_program_gets_problems(bench):
    assert bench.app.test_client().get("/jobs", headers=CHROME).mimetype == "text/html"
    assert bench.http.get("/api/v1/jobs/none", headers=CHROME).mimetype == "application/problem+json"
    assert bench.http.get("/api/v1/jobs/none", headers=CHROME | {"Sec-Fetch-Mode": "navigate"}).mimetype == "text/html"


def test_the_api_pages_examples_work(bench):
    schemas = bench.http.get("/openapi.json").json["components"]["schemas"]
    job = bench.http.post("/api/v1/jobs", json=schemas["JobRequest"]["examples"][0]).json
    assert bench.finish(job["id"]).state == "succeeded"
    url, dataset = f"/api/v1/jobs/{job['id']}", f"/api/v1/datasets/{job['dataset']}"
    assert bench.http.post(f"{url}/predict", json=schemas["Rows"]["examples"][0]).json["predictions"][0]["flags"] == []
    assert bench.http.patch(url, json=schemas["Labels"]["examples"][0]).status_code == 200
    assert bench.http.post(f"{dataset}/reread", json=schemas["Corrections"]["examples"][0]).status_code == 201


def test_a_job_that_is_deleted_while_it_is_listed_has_no_headline(bench, leaks):
    job = bench.finish(bench.submit(leaks, method="pca-ann").json["id"])
    bench.store.delete_job(job.id)
    assert bench.service.headline(job) == ""
