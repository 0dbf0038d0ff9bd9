"""Stand-ins for every archive on one loopback server, following their recorded replies."""

import json
import math
import re
from xml.sax.saxutils import escape

import pandas as pd

from lightsift.archives.settings import FetchSettings
from tests.archives import sky
from tests.archives.server import Reply, Server, etag, file_reply, json_reply, votable_error

NO_DATA_KIC = 1
ROW_LIMIT = 25  # the stand-ins' own, so that every search has several pages


class Archives(Server):
    """``epochs``, ``stars``, ``bucket`` and ``tess_files`` are for tests to change."""

    def __init__(self):
        self.stars, self.epochs = sky.ztf_field()
        self.bucket = {}
        self.tess_files = []
        super().__init__(
            {
                "/irsa": self._irsa,
                "/vizier/sync": self._vizier,
                "/mast/api/v0/invoke": self._mast,
                "/mast/api/v0.1/Download/file": self._mast_file,
                "/alerce/objects": self._alerce_search,
                r"/alerce/objects/(\w+)/lightcurve": self._alerce_curve,
                "/fink/api/v1/conesearch": self._fink_search,
                "/fink/api/v1/objects": self._fink_curve,
                "/hats/": self._listing,
                "/hats/(.+)": lambda call, key: file_reply(call, self.bucket[key]),
            }
        )

    def overrides(self):
        """Settings that point every service here, and shorten the pauses."""
        names = [name for name in FetchSettings.model_fields if name.endswith("_url")]
        urls = {name: f"{self.url}/{name.removesuffix('_url')}" for name in names}
        return urls | {"backoff_seconds": 0}

    def settings(self, **fields):
        return FetchSettings(**self.overrides() | fields)

    def set_options(self):
        """The same as arguments for the command line."""
        return [f"--set=fetch.{name}={value}" for name, value in self.overrides().items()]

    def _irsa(self, call):
        assert call.params["FORMAT"] == "CSV"
        if "ID" in call.params:
            rows = self.epochs[self.epochs["oid"] == int(call.params["ID"])]
        else:
            rows = sky.within(self.epochs, *call.params["POS"].split()[1:])
        return Reply(sky.irsa_csv(rows))

    def _vizier(self, call):
        query = re.fullmatch(
            r'SELECT TOP (\d+) (.+) FROM "[\w/]+" WHERE \((.+)\) '
            r'AND "(\w+)" > (-?\d+) ORDER BY "\4"',
            call.params["QUERY"],
        )
        if not query:
            return votable_error("Incorrect ADQL query")
        top, columns, cones, _, after = query.groups()
        circles = re.findall(r"CIRCLE\('ICRS', (\S+), (\S+), (\S+?)\)", cones)
        inside = {row for circle in circles for row in sky.within(self.stars, *circle).index}
        stars = self.stars.loc[sorted(row for row in inside if row > int(after))]
        stars = stars.head(min(int(top), ROW_LIMIT))
        meanings = {
            "recno OID Source": stars.index,
            "RAJ2000 RA_ICRS": stars["ra"],
            "DEJ2000 DE_ICRS": stars["dec"],
            "Type Class": stars["kind"].map(sky.CHEN_TYPES).str.ljust(5),
            "ID Name": stars["name"],
            "Per Period": stars["period"],
        }
        table = {name: values for names, values in meanings.items() for name in names.split()}
        wanted = re.findall(r'"(\w+)"', columns)
        return Reply(pd.DataFrame(table)[wanted].to_csv(index=False).encode())

    def _mast(self, call):
        request = json.loads(call.params["request"])
        params = request["params"]
        if request["service"] == "Mast.Caom.Products":
            names = [name for obsid in params["obsid"].split(",") for name in self._products(obsid)]
            rows = [{"productFilename": name, "dataURI": f"mast:{name}"} for name in names]
        elif request["service"] == "Mast.Caom.Filtered.Position":
            ra, dec, _ = map(float, params["position"].split(","))
            rows = [{"obsid": 7 + n, "s_ra": ra, "s_dec": dec + n * 4 / 3600} for n in (0, 1)]
        else:
            filters = {item["paramName"]: item["values"] for item in params["filters"]}
            name = re.fullmatch(r"kplr(\d{9})|([1-9]\d*)", filters["target_name"][0])
            number = int(name[1] or name[2])
            rows = [] if number == NO_DATA_KIC else [{"obsid": number}]
        size, page = min(request["pagesize"], 3), request["page"]
        paging = {"page": page, "pagesFiltered": math.ceil(len(rows) / size)}
        data = rows[(page - 1) * size : page * size]
        return json_reply({"status": "COMPLETE", "msg": "", "data": data, "paging": paging})

    def _products(self, obsid):
        endings = ["0_llc.fits", "0_lpd-targ.fits.gz", "0_slc.fits", "1_llc.fits", "1_dvr.pdf"]
        return self.tess_files or [f"kplr{int(obsid):09d}-200913110513{end}" for end in endings]

    def _mast_file(self, call):
        name = re.match(r"mast:kplr(\d+)-\d+(\d)_", call.params["uri"])
        return file_reply(call, sky.kepler_fits(*(map(int, name.groups()) if name else (7, 0))))

    def _alerce_search(self, call):
        size, page = min(int(call.params["page_size"]), ROW_LIMIT), int(call.params["page"])
        names = self._names_near(call)[(page - 1) * size : page * size]
        return json_reply({"total": None, "items": [{"oid": name} for name in names]})

    def _alerce_curve(self, call, name):
        rows = sky.detections(self.epochs[self.epochs["name"] == name])
        if rows.empty:
            return json_reply({"message": "Object not found"}, 404)
        return json_reply({"detections": rows.to_dict("records"), "non_detections": []})

    def _fink_search(self, call):
        return json_reply([{"i:objectId": name} for name in self._names_near(call)])

    def _fink_curve(self, call):
        name = call.params["objectId"]
        rows = sky.detections(self.epochs[self.epochs["name"] == name])
        rows = rows.assign(jd=rows["mjd"] + 2400000.5, objectId=name).drop(columns="mjd")
        return json_reply(rows.add_prefix("i:").to_dict("records"))

    def _names_near(self, call):
        ra, dec, radius_arcsec = (float(call.params[name]) for name in ("ra", "dec", "radius"))
        return sky.within(self.stars, ra, dec, radius_arcsec / 3600)["name"].tolist()

    def _listing(self, call):
        """One key to a page."""
        after = call.params.get("continuation-token", "")
        keys = sorted(key for key in self.bucket if key.startswith(call.params["prefix"]))
        keys = [key for key in keys if key > after]
        content = "".join(
            f"<Contents><Key>{key}</Key><ETag>{escape(etag(self.bucket[key]))}</ETag>"
            f"<Size>{len(self.bucket[key])}</Size></Contents>"
            for key in keys[:1]
        )
        if len(keys) > 1:
            content += f"<NextContinuationToken>{keys[0]}</NextContinuationToken>"
        opening = '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
        return Reply(f"{opening}{content}</ListBucketResult>".encode())
