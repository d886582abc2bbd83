import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { exited, project } from "../support/project.ts";
import { startProxy } from "./proxy.ts";
import { consume, numbered, printing, produce, sinkOf, spoutOf, stop, untilCommitted } from "./support.ts";

const PASSWORD = "correct-horse-battery";

/** Makes a certificate in `dir`, which serves the broker and its clients, and gives the broker's options. */
export async function secured(dir) {
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", "key.pem", "-out", "cert.pem"];
  await execa("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { cwd: dir });
  const pem = (name) => readFileSync(join(dir, name), "utf8").replaceAll("\n", "\\n");
  const login = (mechanism, module, users = "", listener = "sasl_ssl") => ({
    [`listener.name.${listener}.${mechanism}.sasl.jaas.config`]: `org.apache.kafka.common.security.${module} required ${users};`,
  });
  return {
    listeners: ["SSL", "SASL_SSL", "SASL_PLAINTEXT"],
    formatFlags: [256, 512].flatMap((bits) => ["--add-scram", `SCRAM-SHA-${bits}=[name=alice,password=${PASSWORD}]`]),
    settings: {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.key": pem("key.pem"),
      "ssl.keystore.certificate.chain": pem("cert.pem"),
      "ssl.truststore.type": "PEM",
      "ssl.truststore.certificates": pem("cert.pem"),
      "listener.name.ssl.ssl.client.auth": "required",
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
      ...login("plain", "plain.PlainLoginModule", `user_alice="${PASSWORD}"`),
      ...login("scram-sha-256", "scram.ScramLoginModule"),
      ...login("scram-sha-512", "scram.ScramLoginModule"),
      "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "SCRAM-SHA-256",
      "listener.name.sasl_plaintext.scram-sha-256.connections.max.reauth.ms": "2000",
      ...login("scram-sha-256", "scram.ScramLoginModule", "", "sasl_plaintext"),
    },
  };
}

export function testSecurity(t, broker, dir) {
  const tls_ca = join(dir, "cert.pem");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the topology reads this variable.
  const login = { brokers: broker.address("SASL_SSL"), tls_ca, username: "alice", password: "${KAFKA_PASSWORD}" };

  t.test("TLS with a client's certificate, and with each SASL mechanism", async (t) => {
    await broker.createTopic("secret-in", 1);
    await broker.createTopic("secret-out", 1);
    await produce(broker, "secret-in", numbered(0, 1));
    const mutual = { brokers: broker.address("SSL"), tls_ca, tls_cert: tls_ca, tls_key: join(dir, "key.pem") };
    const sink = (options) => sinkOf(broker, "secret-out", "spy", options);
    const folder = project(t, {
      "topology.yaml": {
        name: "test",
        spouts: { source: spoutOf(broker, "secret-in", ["n"], { ...login, sasl: "scram-sha-512" }) },
        bolts: {
          spy: { run: "spy.py", inputs: [{ from: "source" }], outputs: ["n", "seen"] },
          plain: sink({ ...login, sasl: "plain" }),
          scram: sink({ ...login, sasl: "scram-sha-256" }),
          mutual: sink(mutual),
        },
      },
      "spy.py": `
        import os
        from polybolt import Bolt

        class Spy(Bolt):
            def initialize(self, conf, context):
                self.seen = "horse" in repr([conf, context, dict(os.environ)])

            def process(self, tup):
                self.emit([tup["n"], self.seen])

        Spy().run()
      `,
    });
    const run = folder.start([], { env: { KAFKA_PASSWORD: PASSWORD } });
    await untilCommitted(broker, "secret-in", 1, run);
    exited(t, await stop(run), 0);
    const written = (await consume(broker, "secret-out")).map(({ value }) => String(value));
    t.strictSame(written, Array(3).fill('{"n":0,"seen":false}'));
    t.notMatch(run.stderr + folder.read("summary.json"), PASSWORD);
  });

  t.test("no request is sent while a connection logs in again", async (t) => {
    // The sink writes to the spout's topic, so one record keeps all connections busy.
    await broker.createTopic("circle", 1);
    await produce(broker, "circle", numbered(0, 1));
    const loggedIn = new Set();
    let renewals = 0;
    const onResponse = ({ api, client }) => {
      if (api === "SaslHandshake" && loggedIn.has(client)) renewals++;
      if (api === "SaslHandshake") loggedIn.add(client);
    };
    const brokers = await startProxy(t, broker.address("SASL_PLAINTEXT"), { onResponse });
    const options = { brokers, sasl: "scram-sha-256", username: "alice", password: PASSWORD };
    const run = project(t, {
      "topology.yaml": {
        name: "test",
        spouts: { source: spoutOf(broker, "circle", ["n"], options) },
        bolts: { sink: sinkOf(broker, "circle", "source", options) },
      },
    }).start();
    await run.until(() => renewals >= 10);
    exited(t, await stop(run), 0);
    t.notMatch(run.stderr, "unavailable");
  });

  const refusals = {
    "a wrong password": [
      { ...login, sasl: "scram-sha-256" },
      /SASL_AUTHENTICATION_FAILED.*Check username and password/,
    ],
    "a certificate that is not trusted": [
      { brokers: login.brokers, tls: true },
      /could not reach.*self-signed.*tls_ca/,
    ],
    "no TLS where it is needed": [{ brokers: login.brokers }, /could not reach Kafka.*"tls"/],
  };
  for (const [name, [options, message]] of Object.entries(refusals)) {
    t.test(name, async (t) => {
      const folder = project(t, printing(spoutOf(broker, "any", ["n"], options)));
      const run = await folder.run([], { env: { KAFKA_PASSWORD: "wrong-staple" } });
      exited(t, run, 1);
      t.match(run.stderr, message);
      t.notMatch(run.stderr + folder.read("summary.json"), /wrong-staple|\n\s+at /);
    });
  }
}
