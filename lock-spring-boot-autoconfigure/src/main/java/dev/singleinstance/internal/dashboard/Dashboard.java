package dev.singleinstance.internal.dashboard;

import dev.singleinstance.internal.observe.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.web.ExposableWebEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * What {@code /actuator/singleinstanceui} answers on either web stack: the page's files, and where the page finds the other
 * two endpoints. Every URL is relative, because a proxy may add a prefix without saying so.
 */
public final class Dashboard {
    public static final String ID = "singleinstanceui";
    public static final String FILES = "dev/singleinstance/ui/";

    /** Spring Security keeps the token under the name of its interface. It is optional, so we call it by reflection. */
    public static final String SERVLET_CSRF = "org.springframework.security.web.csrf.CsrfToken";

    public static final String REACTIVE_CSRF = "org.springframework.security.web.server.csrf.CsrfToken";

    private static final String CONFIG = "config.json";
    private static final Pattern FILE = Pattern.compile("[a-z0-9-]+\\.(html|css|js|svg)");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");
    private static final String POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
                    + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    /** Actuator's own response cannot carry headers, so each stack sets them in its own way. */
    record Reply(
            int status,
            Map<String, String> headers,
            @Nullable Object body) {
        static final Reply NOT_FOUND = new Reply(404, Map.of(), null);

        static Reply of(String type, String caching, Object body) {
            return new Reply(
                    200,
                    Map.of(
                            "Content-Type", type,
                            "Cache-Control", caching,
                            "Content-Security-Policy", POLICY,
                            "X-Content-Type-Options", "nosniff"),
                    body);
        }
    }

    private final Supplier<WebEndpointsSupplier> endpoints;
    private final Optional<String> application;
    private final String instance;

    /** The endpoints are looked up late, since this is one of them. */
    public Dashboard(Supplier<WebEndpointsSupplier> endpoints, Optional<String> application, String instance) {
        this.endpoints = endpoints;
        this.application = application;
        this.instance = instance;
    }

    /** Asking for a token makes a session or a cookie, so the files do without. */
    static boolean needsCsrf(String[] path) {
        return List.of(path).equals(List.of(CONFIG));
    }

    static Json csrf(String type, Object token) {
        Class<?> methods = ClassUtils.resolveClassName(type, token.getClass().getClassLoader());
        Function<String, String> value =
                getter -> String.valueOf(ReflectionUtils.invokeMethod(ClassUtils.getMethod(methods, getter), token));
        return Json.of("header", value.apply("getHeaderName")).and("token", value.apply("getToken"));
    }

    /** The page's own URLs resolve only below a trailing slash. */
    Reply withoutSlash() {
        String[] own = ownPath();
        return own.length == 0
                ? file("index.html")
                : new Reply(302, Map.of("Location", "./" + own[own.length - 1] + "/"), null);
    }

    Reply below(String[] path, Optional<Json> csrf) {
        if (!needsCsrf(path)) {
            return file(path.length == 0 ? "index.html" : String.join("/", path));
        }
        Json config = Json.of("application", application)
                .and("instance", instance)
                .and("jobs", linkTo("singleinstance"))
                .and("locks", linkTo("locks"))
                .and("csrf", csrf);
        return Reply.of("application/json", "no-store", config.fields());
    }

    private static Reply file(String name) {
        Matcher file = FILE.matcher(name);
        ClassPathResource resource = new ClassPathResource(FILES + name, Dashboard.class.getClassLoader());
        if (!file.matches() || !resource.exists()) {
            return Reply.NOT_FOUND;
        }
        try {
            return Reply.of(TYPES.get(file.group(1)) + ";charset=UTF-8", "no-cache", resource.getContentAsByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Actuator has already left out the endpoints that are not exposed, and the operations that access rules forbid. */
    private Optional<Json> linkTo(String id) {
        return find(id).map(endpoint -> Json.of(
                        "url", "../".repeat(ownPath().length) + String.join("/", pathOf(endpoint)))
                .and(
                        "writable",
                        endpoint.getOperations().stream()
                                .anyMatch(operation -> operation.getType() == OperationType.WRITE)));
    }

    private String[] ownPath() {
        return pathOf(find(ID).orElseThrow());
    }

    private Optional<ExposableWebEndpoint> find(String id) {
        return endpoints.get().getEndpoints().stream()
                .filter(endpoint -> endpoint.getEndpointId().toLowerCaseString().equals(id))
                .findAny();
    }

    private static String[] pathOf(ExposableWebEndpoint endpoint) {
        return StringUtils.tokenizeToStringArray(endpoint.getRootPath(), "/");
    }
}
