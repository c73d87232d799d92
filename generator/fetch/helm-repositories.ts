import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { basicAuthorization } from '../../io/authorization.ts';
import { helmConfigFolder } from '../../io/user-folders.ts';

/** The login that "helm repo add" stored for a repository. */
export function helmAuthorization(repository: string): string | undefined {
  const isSame = (url = ''): boolean => url.replace(/\/$/, '') === repository.replace(/\/$/, '');
  const entry = storedRepositories().find((stored) => isSame(stringAt(stored, 'url')));
  const password = stringAt(entry, 'password');
  return password ? basicAuthorization(stringAt(entry, 'username') ?? '', password) : undefined;
}

function storedRepositories(): JsonObject[] {
  const file = process.env['HELM_REPOSITORY_CONFIG'] || join(helmConfigFolder(), 'repositories.yaml');
  try {
    return objectsAt(parseYaml(readFileSync(file, 'utf8'), file)[0]?.value, 'repositories');
  } catch {
    // Most repositories are public, and a private one will say that it wants credentials.
    return [];
  }
}
