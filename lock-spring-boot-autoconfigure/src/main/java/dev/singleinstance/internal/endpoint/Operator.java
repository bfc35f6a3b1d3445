package dev.singleinstance.internal.endpoint;

import static dev.singleinstance.internal.Text.quote;

import java.security.Principal;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.util.StringUtils;

/** Who called an endpoint, for the log line that each action leaves. */
final class Operator {

    private Operator() {}

    /** For the history. */
    static String name(SecurityContext security) {
        Principal principal = security.getPrincipal();
        return principal == null
                ? "an operator who is not logged in"
                : StringUtils.truncate(String.valueOf(principal.getName()), 100);
    }

    static String by(SecurityContext security) {
        Principal principal = security.getPrincipal();
        return principal == null
                ? "by an operator who is not logged in"
                : "by an operator, " + quote(String.valueOf(principal.getName()));
    }
}
