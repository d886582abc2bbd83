import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { project } from "./project.ts";

/** A self-signed certificate that is valid for 127.0.0.1, but not for the name localhost. */
export function selfSigned(t) {
  const folder = project(t, {});
  const [keyFile, certFile] = [folder.path("key.pem"), folder.path("certificate.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...kind, ...subject, "-keyout", keyFile, "-out", certFile], {
    stdio: "pipe",
  });
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile) };
}
