import pytest

from vecsim.errors import InputError
from vecsim.readers.sites import read_sites


@pytest.mark.parametrize(
    "text",
    [
        "SITE_ID,LATITUDE,LONGITUDE\n7,-37.81517,144.97476\n8,-37.81524,144.95256\n",
        "Name;Lng (°);Lat (°)\n7;144,97476;-37,81517\n8;144,95256;-37,81524\n",
        "id,x,y\n7,144.97476,-37.81517\n8,144.95256,-37.81524\n",
        'site,latlng\n7,"(-37.81517, 144.97476)"\n8,"(-37.81524, 144.95256)"\n',
        "7,-37.81517,144.97476,30\n8,-37.81524,144.95256,25\n",
        "LTE,505,2,52,7,0,144.97476,-37.81517,900,4,1,1459692000,1459693000,0\n"
        "GSM,505,2,52,8,0,144.95256,-37.81524,900,4,1,1459692001,1459693001,0\n",
    ],
    ids=lambda text: text[:12],
)
def test_layouts_in_degrees(write, text):
    sites = read_sites(write(text))
    assert (sites.degrees, sites.names) == (True, ["7", "8"])
    assert (sites.x.tolist(), sites.y.tolist()) == ([144.97476, 144.95256], [-37.81517, -37.81524])


@pytest.mark.parametrize(
    "text", ["x,y\n0,5\n80,5\n", "0,5\n80,5\n", "a 0 5\na 80 5\n", "x_km,y_km\n0,0.005\n0.08,0.005"]
)
def test_layouts_in_metres(write, text):
    sites = read_sites(write(text))
    assert (sites.degrees, sites.x.tolist(), sites.y.tolist()) == (False, [0, 80], [5, 5])
    assert len(set(sites.names)) == 2


def test_a_site_called_total_is_not_a_row_of_totals(write):
    assert read_sites(write("name,x,y\nTotal,0,500\nEsso,900,500\nTotal,900,1000\n")).names == [
        "Total",
        "Esso",
    ]


def test_the_option_settles_what_the_values_do_not(write):
    path = write("x,y\n8.5412,47.3765\n13.4051,52.5201\n")
    with pytest.raises(InputError, match="coordinates: degrees"):
        read_sites(path)
    assert [read_sites(path, coordinates=kind).degrees for kind in ("metres", "degrees")] == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon\n144.97,-37.81\n", "swapped"),
        ("lat,lon\n" + "-37.81,144.97\n" * 20 + "144.97,-37.81\n", "line 22.*swapped"),
        ("lat,lon\n-37.81,144.97\n0,0\n", "line 3: no site can be at"),
        ("lat,lon\n-37.81,144.97\n,144.9\n", "line 3, 'lat': the value is missing"),
    ],
    ids=range(4),
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_sites(write(text))


def test_columns_of_hemispheres_sign_the_degrees_but_a_heading_does_not(write):
    sites = read_sites(write("lat,N/S,lon,E/W\n33.45,S,70.66,W\n33.46,S,70.67,W\n"))
    assert (sites.x.tolist(), sites.y.tolist()) == ([-70.66, -70.67], [-33.45, -33.46])
    assert read_sites(write("lat,lon,facing\n47.3,8.5,W\n47.4,8.6,E\n")).x.tolist() == [8.5, 8.6]
