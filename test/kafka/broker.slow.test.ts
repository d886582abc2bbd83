import t from "tap";
import { project } from "../support/project.ts";
import { testExample } from "./example.ts";
import { testReading } from "./reading.ts";
import { testRecreatedTopic } from "./recreated-topic.ts";
import { secured, testSecurity } from "./security.ts";
import { testStateGuard } from "./state-guard.ts";
import { startBroker } from "./support.ts";
import { testVersions } from "./versions.ts";
import { testWriting } from "./writing.ts";

// These share one broker, since starting it costs more than any of them.
const { dir } = project(t, {});
const broker = await startBroker(await secured(dir));
t.jobs = 3;
testStateGuard(t, broker);
testExample(t, broker);
testReading(t, broker);
testWriting(t, broker);
testRecreatedTopic(t, broker);
testVersions(t, broker);
testSecurity(t, broker, dir);
