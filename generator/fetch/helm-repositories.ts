import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fields, listOf, text, withDefault, type Viewed } from '../../core/json/view.ts';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { basicAuthorization } from '../../io/authorization.ts';
import { ignoringErrors } from '../../io/files.ts';
import { helmConfigFolder } from '../../io/user-folders.ts';

const word = withDefault(text, '');
const storedView = fields({ repositories: listOf(fields({ name: text, url: word, username: word, password: text })) });

/** What "helm repo add" has stored. */
function storedRepositories(): Viewed<typeof storedView>['repositories'] {
  const file = process.env['HELM_REPOSITORY_CONFIG'] || join(helmConfigFolder(), 'repositories.yaml');
  // Most repositories are public, and a private one will say that it wants credentials.
  return storedView(ignoringErrors(() => parseYaml(readFileSync(file, 'utf8'), file)[0]?.value)).repositories;
}

export function helmAuthorization(repository: string): string | undefined {
  const entry = storedRepositories().find(({ url }) => url.replace(/\/$/, '') === repository.replace(/\/$/, ''));
  return entry?.password ? basicAuthorization(entry.username, entry.password) : undefined;
}

export const helmRepositoryUrl = (alias: string): string | undefined =>
  storedRepositories().find(({ name }) => name === alias)?.url;
