"""Running a server so that nothing it does can leave: no network, no local services, no writes, no signals.

    reason = why_unavailable(host)                     # proof.py. If there is one, make no call.
    with Seal(host, own_copy) as seal:                 # sealing.py. One for each server that runs at a time.
        with replace(server, adjust=seal.apply).started() as started:
            seal.stand_in.answer = b"[]"               # stand_in.py. It answers `{}` until told otherwise.
            ...                                        # Call a tool.
            traffic = seal.stand_in.take_traffic()     # What was sent or blocked since it was last taken.
            seal.credentials                           # The dummies that the server has in place of secrets.

`Seal.apply` turns a `Launch` into a sealed one, which `Children.start` starts like any other. Each start has a new home
and temporary folder. It may write there, in its scratch folder and in `own_copy`. A server that writes beside its code
behaves differently without `own_copy`, so give it to both sides or to neither.

Requests are handed over as they were sent. Pass what is shown of them through the sealed launch's `redactor`, which
also knows the new home and the values in the project's `.env` files.

`supervisor/` is the program that holds the seal. It stops accidents, and not attackers.
"""
