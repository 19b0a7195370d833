import os
import stat

import pytest

from app.errors import KithError
from app.store.embedded import MAJOR_VERSION, EmbeddedPostgres


def test_it_runs_in_an_awkward_path_and_refuses_another_version(folder):
    data_dir = folder / ("my data, " + "long " * 20)
    data_dir.mkdir()
    postgres = EmbeddedPostgres(data_dir)
    postgres.start()
    assert postgres.answers()
    postgres.stop()
    assert not postgres.answers()
    assert stat.S_IMODE((data_dir / "postgres").stat().st_mode) == 0o700

    version = data_dir / "postgres/data/PG_VERSION"
    assert version.read_text().strip() == MAJOR_VERSION == "16"
    version.write_text("15\n")

    with pytest.raises(KithError, match=r"written by Postgres 15.*KITH_POSTGRES_BIN.*kith backup"):
        postgres.start()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only under root does Postgres run as another user.")
def test_a_folder_that_postgres_cannot_enter_is_refused_and_left_as_it_is(folder):
    folder.chmod(0o700)

    with pytest.raises(KithError, match="cannot enter"):
        EmbeddedPostgres(folder).start()

    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
