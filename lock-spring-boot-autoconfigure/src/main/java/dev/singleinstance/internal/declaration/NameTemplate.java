package dev.singleinstance.internal.declaration;

import static dev.singleinstance.internal.Text.quote;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ParseException;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.SimpleEvaluationContext;
import org.springframework.util.ObjectUtils;

/** A lock's name with {@code #{...}} parts. It is parsed once, at start-up, so an argument is only ever a value. */
final class NameTemplate {

    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    private final Setting source;
    private final Map<String, Integer> variables = new TreeMap<>();
    private final List<Expression> parts;

    NameTemplate(Setting source, Method method) {
        this.source = source;
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        for (int i = 0; i < method.getParameterCount(); i++) {
            variables.put("p" + i, i);
            variables.put("a" + i, i);
        }
        for (int i = 0; names != null && i < names.length; i++) {
            variables.put(names[i], i);
        }
        try {
            Expression whole = PARSER.parseExpression(source.lockName().name(), ParserContext.TEMPLATE_EXPRESSION);
            parts = whole instanceof CompositeStringExpression composite
                    ? List.of(composite.getExpressions())
                    : List.of(whole);
        } catch (ParseException e) {
            throw source.invalid(
                    "is not a template (" + e.getSimpleMessage() + ")", "Write it like order:#{#orderId}.");
        }
        parts.forEach(this::check);
    }

    String nameFor(@Nullable Object[] arguments) {
        EvaluationContext context = SimpleEvaluationContext.forReadOnlyDataBinding()
                .withInstanceMethods()
                .build();
        variables.forEach((name, index) -> context.setVariable(name, arguments[index]));
        return parts.stream().map(part -> textOf(part, context)).collect(Collectors.joining());
    }

    private String textOf(Expression part, EvaluationContext context) {
        if (part instanceof SpelExpression expression) {
            checkOperands(expression.getAST(), new ExpressionState(context));
        }
        return textOf(part.getValue(context), part.getExpressionString());
    }

    /** A {@code +} would turn a null into the text "null". Of a conditional, only the branch that is taken counts. */
    private void checkOperands(SpelNode node, ExpressionState state) {
        if (node instanceof OpPlus) {
            for (int i = 0; i < node.getChildCount(); i++) {
                SpelNode operand = node.getChild(i);
                checkOperands(operand, state);
                textOf(operand.getValue(state), operand.toStringAST());
            }
        } else if (node instanceof Ternary) {
            Object condition =
                    state.convertValue(node.getChild(0).getTypedValue(state), TypeDescriptor.valueOf(Boolean.class));
            checkOperands(node.getChild(Boolean.TRUE.equals(condition) ? 1 : 2), state);
        } else if (node instanceof Elvis) {
            Object first = ObjectUtils.unwrapOptional(node.getChild(0).getValue(state));
            checkOperands(node.getChild(first == null || "".equals(first) ? 1 : 0), state);
        } else if (node instanceof CompoundExpression) {
            checkOperands(node.getChild(0), state);
        }
    }

    private String textOf(@Nullable Object result, String expression) {
        Object value = ObjectUtils.unwrapOptional(result);
        String text = String.valueOf(value);
        // Such a text differs from call to call, so the lock would exclude nobody.
        if (value == null || text.equals(value.getClass().getName() + "@" + Integer.toHexString(value.hashCode()))) {
            throw new IllegalArgumentException(source.origin() + " is " + quote(source.text()) + ", but " + expression
                    + (value == null
                            ? " is null"
                            : " is a " + value.getClass().getTypeName() + ", which has no toString"));
        }
        return text;
    }

    private void check(Expression part) {
        if (!(part instanceof SpelExpression expression)) {
            if (variables.keySet().stream()
                    .anyMatch(name -> part.getExpressionString().contains("#" + name))) {
                throw source.invalid("names an argument outside #{...}", "Write it like order:#{#orderId}.");
            }
            return;
        }
        SpelNode root = expression.getAST();
        if ((root instanceof CompoundExpression ? root.getChild(0) : root) instanceof PropertyOrFieldReference bare) {
            throw source.invalid("lacks the # before " + bare.getName(), "Write #{#" + bare.getName() + "}.");
        }
        checkVariables(root);
    }

    private void checkVariables(SpelNode node) {
        String variable = node instanceof VariableReference ? node.toStringAST().substring(1) : "this";
        if (!variable.equals("this") && !variables.containsKey(variable)) {
            throw source.invalid(
                    "uses #" + variable + ", and the method has no such parameter",
                    "Use one of " + variables.keySet() + ". Parameter names need the compiler's -parameters flag.");
        }
        IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).forEach(this::checkVariables);
    }
}
