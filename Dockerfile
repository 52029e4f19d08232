FROM python:3.13-slim AS build

ENV PILOTAGE_PROGRAMS=/opt/pilotage/programs
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/pilotage/venv \
    && /opt/pilotage/venv/bin/pip install --no-deps --requirement requirements.txt
COPY . .
RUN /opt/pilotage/venv/bin/pip install --constraint requirements.txt --constraint requirements-test.txt '.[aws,onepassword]' \
    && /opt/pilotage/venv/bin/pilotage programs kustomize helm redis-server git ssh \
    && rm -rf /opt/pilotage/programs/index

FROM python:3.13-slim

RUN useradd --uid 10001 --create-home --home-dir /var/lib/pilotage pilotage
COPY --from=build /opt/pilotage /opt/pilotage
ENV PATH=/opt/pilotage/venv/bin:$PATH
ENV PILOTAGE_PROGRAMS=/opt/pilotage/programs
ENV PILOTAGE_HOME=/var/lib/pilotage
ENV PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/pilotage
EXPOSE 8000
CMD ["pilotage", "up", "--host", "0.0.0.0"]
