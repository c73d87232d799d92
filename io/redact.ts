// A password that someone forgot to escape may itself hold "@", "/", "?" or "#".
const USER_INFO = /^([a-z][a-z0-9+.-]*:\/\/)(?:([^:/@]*):(?!\d+\/)([^@]*(?:@[^/@]*)*)|([^/?#]*))@/i;
const SECRET_PARAMETER = /([?&](?:[^=&#]*(?:token|secret|passw|credential|auth|key|sig|jwt)[^=&#]*)=)([^&#]*)/gi;

/** A URL as it may be shown and stored: without user name, password, and parameters that look like secrets. */
export function withoutCredentials(url: string): string {
  const keepLogin = (_all: string, scheme: string, user?: string, _password?: string, onlyUser?: string): string =>
    /ssh/i.test(scheme) ? `${scheme}${user ?? onlyUser}@` : scheme;
  return url.replace(USER_INFO, keepLogin).replace(SECRET_PARAMETER, '$1***');
}

/** A lone user name counts, since that is where forges take a token. */
export function secretsIn(url: string): string[] {
  const [, scheme = '', , password, onlyUser] = USER_INFO.exec(url) ?? [];
  const parameters = [...url.matchAll(SECRET_PARAMETER)].map(([, , value]) => value);
  const secrets = [password, /ssh/i.test(scheme) ? undefined : onlyUser, ...parameters];
  return secrets.flatMap((secret) => (secret ? [secret, unescaped(secret)] : []));
}

export function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Makes another program's words fit to print: one line, no terminal controls, none of our secrets. */
export function quotable(text: string, secrets: readonly string[]): string {
  const hidden = secrets.filter(Boolean).reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  const line = hidden.replace(/[\p{Cc}\s]+/gu, ' ').trim();
  return line.slice(0, 500).replace(/:\/\/[^/\s]*@/g, '://');
}
