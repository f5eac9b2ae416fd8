"""The chip's key in what `teesim firmware` writes."""

from teesim.workflows.firmware import write_images
from teesim.workflows.run import job_for
from tests.support.boards import ATTESTED, booted


def test_a_servas_image_opens_only_on_the_chip_with_its_key(tmp_path):
    (tmp_path / "cpu.key").write_text("0500000000000000faffffffffffffff\n")
    write_images(job_for(ATTESTED, {"tee": "servas"}), tmp_path, tmp_path)
    assert booted(tmp_path, tee="servas", **{"rvas.cpu_key": 5}).exit_codes == {1: 0}
    assert "refused an image" in booted(tmp_path, tee="servas").failures[0][1]
