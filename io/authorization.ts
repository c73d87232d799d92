import { unescaped } from './redact.ts';

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export function authorizationIn({ username, password }: URL): string | undefined {
  return username || password ? basicAuthorization(unescaped(username), unescaped(password)) : undefined;
}
